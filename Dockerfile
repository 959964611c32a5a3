FROM python:3.11-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends tesseract-ocr \
    && rm -rf /var/lib/apt/lists/*

# PyTorch's CPU build is a tenth of the size. For a GPU, build with --build-arg TORCH_INDEX=https://pypi.org/simple
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
COPY constraints.txt /src/
RUN pip install --no-cache-dir --index-url "$TORCH_INDEX" --no-deps -c /src/constraints.txt torch
COPY . /src
RUN pip install --no-cache-dir -c /src/constraints.txt /src

RUN useradd --create-home --uid 1000 spanloop && install -d -o spanloop /data
USER spanloop
ENV SPANLOOP_HOME=/data/home HF_HOME=/data/encoders
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["spanloop"]
CMD ["serve", "--host", "0.0.0.0"]
