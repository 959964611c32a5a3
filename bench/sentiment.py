"""Sentiment accuracy on the true spans, through the commands that a user types, and what it costs in speed.

python -m bench.sentiment CORPORA [NAME...], where CORPORA/NAME holds train.jsonl and test.jsonl.
"""

import json
import re
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import click

from bench import corpora, results
from bench.thorough import seconds_option
from spanloop.model.boundary import BoundaryModel
from spanloop.model.inference import predict
from tests.installation import Installation

NAMES = ("semeval14-restaurants", "mams-atsa")
ATTRIBUTE = "sentiment=positive,negative,neutral"  # `conflict` is neither learnt nor measured
TIMED_TEXTS, TIMED_ROUNDS = 150, 5


def measure(corpus: Path, options: list[str], budget: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        spanloop = Installation(folder, SPANLOOP_THOROUGH_SECONDS=budget)
        spanloop.run("import", "bench", corpus / "train.jsonl", "--attribute", ATTRIBUTE)
        trained = spanloop.run("train", "bench", *options).stdout
        figures = json.loads(spanloop.run("evaluate", "bench", corpus / "test.jsonl", "--json").stdout)
        spanloop.run("export-model", "bench", "model")
        texts = [example.text for example in corpora.read(corpus.parent, corpus.name, "test")[:TIMED_TEXTS]]
        slowdown = scoring_slowdown(Path(folder) / "model", texts)
    return {
        "encoder": re.findall(r"\((.+);", trained)[0],
        "minutes": int(re.findall(r" in (\d+) s \(", trained)[0]) / 60,
        "f1": figures["f1"],
        "slowdown": slowdown,
        **figures["attributes"]["sentiment"],
    }


def scoring_slowdown(folder: Path, texts: list[str]) -> float:
    """The same weights with and without their attribute, in turns, each at its quickest."""
    full, bare = BoundaryModel.load(folder), BoundaryModel.load(folder)
    bare.set_attributes({})

    def seconds(model: BoundaryModel) -> float:
        started = time.process_time()
        list(predict(model, texts))
        return time.process_time() - started

    with_it, without = map(
        min, zip(*((seconds(full), seconds(bare)) for _ in range(TIMED_ROUNDS)), strict=True)
    )
    return with_it / without - 1


@click.command()
@click.argument("folder", metavar="CORPORA", type=corpora.ARGUMENT)
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@click.option("--quick", is_flag=True, help="An ordinary training in place of a thorough one.")
@seconds_option
@results.option
def main(folder: Path, names: tuple[str, ...], quick: bool, seconds: str, **kept_in: Path) -> None:
    click.echo(
        "| corpus | encoder | `train` took | span F1 | true spans | sentiment accuracy | scoring time |"
    )
    click.echo("| --- | --- | --- | --- | --- | --- | --- |")
    for name in names or NAMES:
        run = partial(measure, folder / name, [] if quick else ["--thorough"], seconds)
        row = results.kept(
            kept_in["results"], f"sentiment-{name}-{'quick' if quick else 'thorough'}-{seconds}", run
        )
        click.echo(
            f"| {name} | `{row['encoder']}` | {row['minutes']:.0f} min | {100 * row['f1']:.1f} "
            f"| {row['spans']:,} | {100 * row['accuracy']:.1f} | {row['slowdown']:+.1%} |"
        )


if __name__ == "__main__":
    main()
