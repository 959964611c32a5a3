"""From text to spans, beside transformers' pipeline and spaCy in the same run.

python -m bench.prediction CORPORA [NAME...] [--encoder NAME] [--long CHARACTERS]

For each corpus a model is trained by `spanloop train`, and then everything reads the corpus's test file, on
the CPU and with the same threads. The first corpus is also sent through the command and the API. Where there
is a GPU, a table for it comes first.
"""

import json
import statistics
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from http import HTTPStatus
from itertools import cycle, islice
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

import click
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

from bench import corpora
from bench.prediction_peers import (
    SPACY_PIPELINE,
    Predictor,
    plain_recipe,
    spacy_recogniser,
    token_classification,
)
from bench.results import seconds, table
from bench.tools.ours import NO_TRAINING
from spanloop.model.boundary import BoundaryModel
from spanloop.model.encoders import ENGLISH
from spanloop.model.hardware import best_device
from spanloop.model.training import train
from spanloop.pipeline import Model
from spanloop.spans import Example, Span
from tests.installation import Installation
from tests.services import wait_for

NAMES = ("semeval14-restaurants", "crossner-politics")
TRAINING_TEXTS, TRAINING_SECONDS = 500, 20
SINGLE_TEXTS = 21
LEAST_AGREEMENT = 0.98
PLAIN, GPU_TEXTS = "facebook/bart-base", 100_000
PIPELINE = "transformers' pipeline"
SETTINGS = {
    "CUDA_VISIBLE_DEVICES": "",
    "SPANLOOP_TRAIN_SECONDS": str(TRAINING_SECONDS),
    **NO_TRAINING,
}

Found = list[list[dict[str, Any]]]


def timed(predictor: Callable[[list[str]], Any], texts: list[str]) -> tuple[float, Any]:
    results = []
    return seconds(lambda texts: results.append(predictor(texts)), texts), results[0]


def spans_in(found: Found) -> list[list[Span]]:
    return [[Span(span["start"], span["end"], span["label"]) for span in spans] for spans in found]


def trained(site: Installation, name: str, examples: Sequence[Example]) -> Path:
    records = [
        {"text": each.text, "spans": [span._asdict() for span in each.known.spans]} for each in examples
    ]
    site.import_records(name, records)
    site.run("train", name)
    site.run("export-model", name, name)
    return site.folder / name


def on_cpu(folder: Path, *, accelerated: bool = True) -> Model:
    model = BoundaryModel.load(folder)
    model.move_to(torch.device("cpu"))
    if not accelerated:
        model.in_int8 = model.in_bfloat16 = False
    return Model(model)


def throughput(folder: Path, test: Sequence[Example], peers: dict[str, Predictor]) -> dict[str, object]:
    texts = [example.text for example in test]
    predictors = {"ours": on_cpu(folder).predict, "ours in fp32": on_cpu(folder, accelerated=False).predict}
    rates, found = {}, {}
    for title, predictor in (predictors | peers).items():
        predictor(texts[:8])
        taken, found[title] = timed(predictor, texts)
        rates[title] = len(texts) / taken
    return {
        **{title: f"{rate:,.0f}" for title, rate in rates.items()},
        "ours ÷ pipeline": rates["ours"] / rates[PIPELINE],
        **{f"F1, {title}": 100 * corpora.f1_of(test, spans_in(found[title])) for title in predictors},
    }


def interfaces(
    site: Installation, name: str, texts: list[str], long: str, peers: dict[str, Predictor]
) -> Iterator[list[str]]:
    def command(texts: list[str]) -> Found:
        lines = "".join(json.dumps({"id": at, "text": text}) + "\n" for at, text in enumerate(texts))
        output = site.run("predict", name, "-", stdin=lines).stdout
        return [json.loads(line)["spans"] for line in output.removesuffix("\n").split("\n")]

    def api(texts: list[str]) -> Found:
        return site.api(token, f"/projects/{name}/predict", {"texts": texts})["spans"]

    def has_worker() -> bool:
        try:
            return bool(api(texts[:1]))
        except HTTPError as error:
            if error.code != HTTPStatus.SERVICE_UNAVAILABLE:
                raise
            return False

    def row(title: str, predictor: Predictor, repeats: int = SINGLE_TEXTS) -> tuple[list[str], Found]:
        one = statistics.median(seconds(predictor, [text]) for text in texts[:repeats])
        (many, of_many), (whole, of_whole) = timed(predictor, texts), timed(predictor, [long])
        return [title, f"{1000 * one:,.0f} ms", f"{many:.1f} s", f"{whole:.1f} s"], of_many + of_whole

    cells, expected = row("`spanloop.load(...).predict`", on_cpu(site.folder / name).predict)
    yield cells
    cells, found = row("`spanloop predict`, with start-up", command, 3)
    check_agreement(found, expected)
    yield cells
    site.serve()
    token = site.run("token", "admin").stdout.strip()
    wait_for(has_worker)
    cells, found = row("`POST /predict`, whose worker leaves a core free", api)
    site.stop_server()
    check_agreement(found, expected)
    yield cells
    yield from (row(title, peer)[0] for title, peer in peers.items())


def check_agreement(found: Found, expected: Found) -> None:
    """Other threads add in another order, so a span on a knife's edge may differ."""
    ours, theirs = (
        {(at, span) for at, spans in enumerate(spans_in(each)) for span in spans}
        for each in (found, expected)
    )
    if not theirs or len(ours & theirs) < LEAST_AGREEMENT * len(ours | theirs):
        raise click.ClickException(
            f"The interfaces share {len(ours & theirs)} of {len(ours | theirs)} spans."
        )


def on_gpu(examples: Sequence[Example]) -> list[object]:
    """Speed does not depend on the weights, so both get random ones, and only their tokenizers are fetched.

    Ours is then trained, so that it has about the real number of spans to read out.
    """
    labels = corpora.labels_of(examples)
    with tempfile.TemporaryDirectory() as folder:
        AutoModel.from_config(AutoConfig.from_pretrained(ENGLISH["cuda"])).save_pretrained(folder)
        AutoTokenizer.from_pretrained(ENGLISH["cuda"]).save_pretrained(folder)
        model = BoundaryModel.from_encoder(folder, labels)
    train(model, examples, seconds=TRAINING_SECONDS, on_progress=lambda _: None)
    texts = list(islice(cycle(example.text for example in examples), GPU_TEXTS))
    ours, plain, few = Model(model).predict, plain_recipe(PLAIN, len(labels)), texts[: GPU_TEXTS // 10]
    ours(few)
    plain(few)
    taken, found = timed(ours, texts)
    rate, plain_rate = len(texts) / taken, len(few) / seconds(plain, few)
    return [sum(map(len, found)) / len(texts), f"{rate:,.0f}", f"{plain_rate:,.0f}", rate / plain_rate]


@click.command()
@click.argument("folder", metavar="CORPORA", type=corpora.ARGUMENT)
@click.argument("names", nargs=-1)
@click.option("--encoder", default=ENGLISH["cpu"], help="For the CPU.")
@click.option("--long", "characters", default=100_000, help="The long document's characters.")
def main(folder: Path, names: Sequence[str], encoder: str, characters: int) -> None:
    pools = {name: corpora.pool(folder, name, seed=0)[:TRAINING_TEXTS] for name in names or NAMES}
    if best_device().type == "cuda":
        titles = ["GPU", "spans a document", "ours, documents a second", "plain recipe", "ratio"]
        click.echo(table(titles, [[name, *on_gpu(pool)] for name, pool in pools.items()]))

    recogniser, rates, times = spacy_recogniser(), {}, ""
    with (
        tempfile.TemporaryDirectory() as home,
        closing(Installation(home, SPANLOOP_ENCODER=encoder, **SETTINGS)) as site,
    ):
        for name, pool in pools.items():
            click.echo(f"Running {name}", err=True)
            test = corpora.read(folder, name, "test")
            texts = [example.text for example in test]
            model = trained(site, name, pool)
            pipeline, batch_size = token_classification(encoder, corpora.labels_of(pool), texts)
            peers = {PIPELINE: pipeline, f"spaCy's `{SPACY_PIPELINE}`": recogniser}
            rates[name] = throughput(model, test, peers) | {"pipeline's best batch": batch_size}
            if not times:
                long = "".join(islice(cycle(" ".join(texts) + " "), characters))
                titles = [name, "one sentence", f"{len(texts):,} sentences", f"{characters:,} characters"]
                times = table(titles, list(interfaces(site, name, texts, long, peers)))
    title = f"documents a second; `{encoder}`; threads: {torch.get_num_threads()}"
    click.echo(table([title, *rates[name]], [[name, *row.values()] for name, row in rates.items()]))
    click.echo(times)


if __name__ == "__main__":
    main()
