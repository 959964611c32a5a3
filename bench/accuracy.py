"""Test F1 after 200 documents, through the commands that a user types, with default settings.

python -m bench.accuracy CORPORA, where CORPORA/NAME holds train.jsonl and test.jsonl.
"""

import json
import re
import tempfile
import time
from itertools import islice
from pathlib import Path

import click

from tests.installation import Installation

DOCUMENTS = 200
RUNS = [
    ("mit-restaurant", None),
    ("uner-zh-gsdsimp", None),
    ("ncbi-disease", None),
    ("litbank", None),
    ("wikigold", None),
    ("wnut17", None),
    ("mit-restaurant", "facebook/bart-base"),
    ("mit-restaurant", "FacebookAI/roberta-base"),
]


def measure(corpus: Path, encoder: str | None) -> str:
    with tempfile.TemporaryDirectory() as folder, (corpus / "train.jsonl").open() as file:
        spanloop = Installation(folder)
        spanloop.run("import", "bench", "-", stdin="".join(islice(file, DOCUMENTS)))
        started = time.monotonic()
        trained = spanloop.run("train", "bench", *(["--encoder", encoder] if encoder else [])).stdout
        seconds = time.monotonic() - started
        figures = json.loads(spanloop.run("evaluate", "bench", corpus / "test.jsonl", "--json").stdout)
    documents, used = re.findall(r"on (\d+) documents .*\((.+);", trained)[0]
    return f"| {corpus.name} | `{used}` | {documents} | {seconds:.0f} s | {100 * figures['f1']:.1f} |"


@click.command()
@click.argument("corpora", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
def main(corpora: Path) -> None:
    click.echo("| corpus | encoder | trained on | `train` took | test F1 |\n| --- | --- | --- | --- | --- |")
    for name, encoder in RUNS:
        click.echo(measure(corpora / name, encoder))


if __name__ == "__main__":
    main()
