"""Test F1 of `spanloop train --thorough` on whole training files, through the commands that a user types.

python -m bench.thorough CORPORA [NAME...]
"""

import json
import re
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from bench import corpora, results
from bench.results import kept, table
from tests.installation import Installation

PUBLISHED = {"mit-restaurant": 81.7, "wnut17": 60.5, "crossner-politics": 76.6}

seconds_option = click.option("--seconds", default="", help="For learning, in place of the default.")


def measure(corpus: Path, seconds: str) -> list[object]:
    with tempfile.TemporaryDirectory() as folder:
        spanloop = Installation(folder, SPANLOOP_THOROUGH_SECONDS=seconds)
        spanloop.run("import", "bench", corpus / "train.jsonl")
        trained = spanloop.run("train", "bench", "--thorough").stdout
        figures = json.loads(spanloop.run("evaluate", "bench", corpus / "test.jsonl", "--json").stdout)
    documents, took, encoder = re.findall(r"on ([\d,]+) documents in (\d+) s \((.+);", trained)[0]
    return [f"`{encoder}`", documents, int(took) / 60, 100 * figures["f1"]]


@click.command()
@click.argument("folder", metavar="CORPORA", type=corpora.ARGUMENT)
@click.argument("names", nargs=-1)
@seconds_option
@results.option
def main(folder: Path, names: Sequence[str], seconds: str, results: Path) -> None:
    rows = [
        [
            name,
            *kept(results, f"thorough-{name}-{seconds}", partial(measure, folder / name, seconds)),
            PUBLISHED.get(name, ""),
        ]
        for name in names or PUBLISHED
    ]
    click.echo(table(["corpus", "encoder", "trained on", "minutes", "test F1", "best published"], rows))


if __name__ == "__main__":
    main()
