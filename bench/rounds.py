"""How long `spanloop train` takes as reviews grow, how well it is calibrated, and its memory on long texts.

python -m bench.rounds CORPORA [NAME]
"""

import os
import tempfile
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

import click

from bench import corpora
from bench.results import table
from spanloop.evaluation import calibration_error, confidences
from spanloop.model.boundary import BoundaryModel
from spanloop.model.encoders import SMALL
from spanloop.model.inference import predict
from spanloop.spans import Example
from tests.installation import Installation
from tests.model.examples import joined
from tests.projects import is_held_out

# Each training, and how many reviews there are by then.
STAGES = (("first model", 20), ("380 more at once", 400), ("a round", 430))
MANY = 20_000


def add(spanloop: Installation, examples: Sequence[Example], first_id: int = 0) -> None:
    records = [
        {"id": number, "text": each.text, "spans": [span._asdict() for span in each.known.spans]}
        for number, each in enumerate(examples, first_id)
    ]
    spanloop.import_records("bench", records)


def train(spanloop: Installation) -> tuple[float, int]:
    """Processor seconds, which on one thread are about the time that it takes, and its most megabytes."""
    spanloop.environment["OMP_NUM_THREADS"] = "1"
    process = spanloop.start("train", "bench")
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, spanloop.log
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024


def rounds(pool: Sequence[Example], test: Sequence[Example]) -> list[list[object]]:
    rows, done = [], 0
    with tempfile.TemporaryDirectory() as folder:
        spanloop = Installation(folder)
        for name, count in (*STAGES, ("many more at once", MANY), ("a round", MANY + 30)):
            add(spanloop, list(islice(cycle(pool), done, count)), done)
            seconds, _ = train(spanloop)
            done, error = count, ""
            if count == 400:
                spanloop.run("export-model", "bench", "model")
                found = predict(BoundaryModel.load(Path(folder) / "model"), (each.text for each in test))
                pairs = [
                    pair
                    for each, guess in zip(test, found, strict=True)
                    for pair in confidences(each.known, guess)
                ]
                error = f"{calibration_error(pairs):.3f}"
            rows.append([name, f"{count:,}", f"{seconds:.0f} s", error])
    return rows


def memory(pool: Sequence[Example], sentences: int) -> list[object]:
    documents = (joined(list(islice(cycle(pool), first, first + sentences))) for first in range(20))
    trained_on = [each for each in documents if not is_held_out(each.text)][:5]
    with tempfile.TemporaryDirectory() as folder:
        spanloop = Installation(folder, SPANLOOP_ENCODER=SMALL, SPANLOOP_TRAIN_SECONDS="4")
        add(spanloop, trained_on)
        return [f"{len(trained_on[0].text):,}", f"{train(spanloop)[1]} MB"]


@click.command()
@click.argument("folder", metavar="CORPORA", type=corpora.ARGUMENT)
@click.argument("name", default="mit-restaurant")
def main(folder: Path, name: str) -> None:
    pool, test = corpora.pool(folder, name, seed=0), corpora.read(folder, name, "test")
    # First, since a child's peak memory is never below this process's own.
    click.echo(table(["characters a document", "memory"], [memory(pool, count) for count in (40, 20_000)]))
    click.echo(table(["training", "reviews", "took", "calibration error"], rounds(pool, test)))


if __name__ == "__main__":
    main()
