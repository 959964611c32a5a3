"""How many of the 50 likeliest mistakes are planted ones, through the commands that a user types.

python -m bench.mistakes CORPORA, where CORPORA/NAME holds train.jsonl.
"""

import json
import random
import re
import tempfile
import time
from collections import Counter
from itertools import cycle, islice
from pathlib import Path

import click

from tests.installation import Installation

DOCUMENTS = 1000
PLANTED = 50
TOP = 50
KINDS = ("dropped", "swapped", "moved")


def moved(record: dict, span: dict) -> list[dict]:
    """The span with one edge a word further in or out, wherever that meets no other span."""
    words = [match.span() for match in re.finditer(r"\S+", record["text"])]
    inside = [
        index for index, (start, end) in enumerate(words) if start < span["end"] and span["start"] < end
    ]
    first, last = inside[0], inside[-1]
    edges = [(first - 1, last), (first + 1, last), (first, last - 1), (first, last + 1)]
    places = [(words[left][0], words[right][1]) for left, right in edges if 0 <= left <= right < len(words)]
    others = [other for other in record["spans"] if other is not span]
    return [
        span | {"start": start, "end": end}
        for start, end in places
        if not any(start < other["end"] and other["start"] < end for other in others)
    ]


def plant(records: list[dict], seed: int) -> dict[str, str]:
    """Spoil one span in each of some records, and return the kind of error by the record's id."""
    chance = random.Random(seed)
    labels = sorted({span["label"] for record in records for span in record["spans"]})
    marked = [record for record in records if record["spans"]]
    chance.shuffle(marked)
    planted: dict[str, str] = {}
    for record, kind in zip(marked, cycle(KINDS)):
        span = chance.choice(record["spans"])
        choices = {
            "dropped": [None],
            "swapped": [span | {"label": label} for label in labels if label != span["label"]],
            "moved": moved(record, span),
        }[kind]
        if choices and len(planted) < PLANTED:
            spoilt = chance.choice(choices)
            record["spans"] = [spoilt if each is span else each for each in record["spans"]]
            record["spans"] = [each for each in record["spans"] if each]
            planted[record["id"]] = kind
    return planted


def measure(corpus: Path, seed: int) -> str:
    with (corpus / "train.jsonl").open() as file:
        records = [json.loads(line) for line in islice(file, DOCUMENTS)]
    planted = plant(records, seed)
    with tempfile.TemporaryDirectory() as folder:
        spanloop = Installation(folder)
        spanloop.import_records("bench", records)
        held_out = {record["id"] for record in spanloop.export("bench", "--split", "test")}
        started = time.monotonic()
        ranked = [json.loads(line)["id"] for line in spanloop.run("mistakes", "bench").stdout.splitlines()]
        seconds = time.monotonic() - started
    found = Counter(planted[each] for each in ranked[:TOP] if each in planted)
    cells = [
        corpus.name,
        seed,
        len(planted.keys() - held_out),
        found.total(),
        " / ".join(str(found[kind]) for kind in KINDS),
        len(planted.keys() & ranked[: 2 * TOP]),
        f"{seconds:.0f} s",
    ]
    return f"| {' | '.join(map(str, cells))} |"


@click.command()
@click.argument("corpora", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.option("--corpus", "names", multiple=True, default=["wikigold", "mit-restaurant"], show_default=True)
@click.option("--seed", "seeds", multiple=True, type=int, default=[0], show_default=True)
def main(corpora: Path, names: tuple[str, ...], seeds: tuple[int, ...]) -> None:
    click.echo(
        f"| corpus | seed | planted, not held-out | in the top {TOP} | {' / '.join(KINDS)} "
        f"| in the top {2 * TOP} | took |\n{'| --- ' * 7}|"
    )
    for name in names:
        for seed in seeds:
            click.echo(measure(corpora / name, seed))


if __name__ == "__main__":
    main()
