"""The live model's spans and answers, for texts and files that are not kept."""

import hashlib
from typing import Annotated, Any, Literal

from flask import Response
from pydantic import BaseModel, Field

from spanloop import limits
from spanloop.errors import InputError, NotFoundError
from spanloop.importing.options import ImportOptions
from spanloop.pdfs import engine
from spanloop.predicting import ask_about_file, ask_worker
from spanloop.uploads import Upload

from ..context import current_project, current_site
from ..sent_files import sent_files
from .pages import PageWithWords, PictureQuery
from .routing import endpoint


class PredictRequest(BaseModel, strict=True, extra="forbid"):
    texts: Annotated[list[str], Field(max_length=10_000)]


class FoundSpan(BaseModel, extra="allow"):
    start: int
    end: int
    label: str
    confidence: float


class FoundValue(BaseModel):
    value: str | None = Field(description="Normalised. Null means not present.")
    text: str | None = Field(description="As the document has it.")
    confidence: float


class Predictions(BaseModel):
    model: int
    spans: list[list[FoundSpan]] = Field(description="A list for each text, in order.")
    fields: list[dict[str, list[FoundValue]]] = Field(
        [], description="For each text, if the model has fields."
    )
    unsure: list[list[str]] = Field(
        [], description="For each text, the fields whose answer should be checked."
    )


@endpoint("POST", "/projects/<project>/predict", "annotator", Predictions)
def predict(body: PredictRequest) -> dict[str, Any]:
    """Find spans and fields with the live model. It does not wait behind a training."""
    if sum(map(len, body.texts)) > limits.DOCUMENT_CHARACTERS:
        raise InputError(f"Send at most {limits.DOCUMENT_CHARACTERS:,} characters in one request.")
    return ask_worker(current_site(), current_project(), body.texts)


class FileQuery(BaseModel):
    name: str = Field("upload", description="The file's name, when the body is the file itself.")
    format: Literal["pdf", "text"] | None = Field(None, description="By default it is detected.")
    ocr_language: str = "eng"


class PlacedValue(FoundValue):
    start: int | None
    end: int | None


class FilePrediction(BaseModel):
    model: int
    text: str
    spans: list[FoundSpan]
    fields: dict[str, list[PlacedValue]]
    unsure: list[str]
    pages: list[PageWithWords]
    warnings: list[str] = Field(description="They name the pages that have no text.")


@endpoint("POST", "/projects/<project>/predict/file", "annotator", FilePrediction, takes_files=True)
def predict_file(query: FileQuery) -> dict[str, Any]:
    """Read one PDF or text file, and find its spans and fields. The file is not kept."""
    options = ImportOptions(format=query.format, ocr_language=query.ocr_language)
    return ask_about_file(current_site(), current_project(), _only_file(query.name), options)


@endpoint(
    "POST",
    "/projects/<project>/predict/pages/<number:page>",
    "annotator",
    engine.PICTURE_TYPE,
    takes_files=True,
)
def tried_page_image(page: int, query: PictureQuery) -> Response:
    """A picture of one page of the PDF in the body, which is not kept."""
    content = _only_file("upload").content.read()
    with engine.opened(lambda: content, hashlib.sha256(content).hexdigest()) as pdf:
        if page > pdf.page_count:
            raise NotFoundError(f"This PDF has no page {page}.")
        return Response(pdf.picture(page, query.width), mimetype=engine.PICTURE_TYPE)


def _only_file(name: str) -> Upload:
    files = sent_files(name)
    if len(files) != 1:
        raise InputError("Send exactly one file that is not empty, as the body or in a multipart form.")
    return files[0]._replace(holds_values=False)
