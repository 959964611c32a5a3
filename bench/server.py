"""Import, save and next, export and restart over HTTP, beside Label Studio and doccano.

The tools run one after another, with the same documents and the same client. The peers are installed from
PyPI on first use.
"""

import json
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import click
import requests

from bench.results import seconds, table
from bench.tools.base import Record, Rounds, SpansOf, Tool
from bench.tools.doccano import Doccano
from bench.tools.label_studio import LabelStudio
from bench.tools.ours import Spanloop
from tests import services

ANNOTATORS = 8
GROWTH = 10
SECONDS_TOGETHER = 15
SETTLING_SECONDS = 8  # a tool's workers start after its first page
PEERS = ("label-studio", "doccano")


class Figure(NamedTuple):
    value: float
    unit: str

    def __str__(self) -> str:
        return f"{self.value:,.{0 if self.value >= 100 or self.unit == '' else 1}f}{self.unit}"


def made_up(corpus: Path, count: int) -> list[Record]:
    """The corpus over and over, with a number added to each text."""
    lines = [json.loads(line) for line in corpus.read_text().splitlines()]
    return [
        {"id": number, "text": f"{record['text']} {number}", "spans": record["spans"]}
        for number, record in enumerate(islice(cycle(lines), count))
    ]


def median_round(rounds: Rounds, count: int) -> Figure:
    next(rounds)
    return Figure(1000 * statistics.median(seconds(next, rounds) for _ in range(count)), " ms")


def together(people: list[Callable[[SpansOf], Rounds]], spans_of: SpansOf) -> Iterator[tuple[str, Figure]]:
    deadline = time.perf_counter() + SECONDS_TOGETHER

    def work(person: Callable[[SpansOf], Rounds]) -> tuple[set[int], int, int]:
        given, saved, failed = set(), 0, 0
        while time.perf_counter() < deadline:
            try:
                for number, document in enumerate(person(spans_of)):
                    given.add(document)
                    saved += number > 0
                    if time.perf_counter() > deadline:
                        break
            except requests.RequestException:
                failed += 1
        return given, saved, failed

    with ThreadPoolExecutor(len(people)) as pool:
        given, saved, failed = zip(*pool.map(work, people), strict=True)
    elapsed = time.perf_counter() - deadline + SECONDS_TOGETHER
    takers = Counter(document for each in given for document in each)
    yield f"{ANNOTATORS} annotators with no think time", Figure(sum(saved) / elapsed, " rounds/s")
    yield "documents given to two of them", Figure(sum(count > 1 for count in takers.values()), "")
    yield "their requests that failed", Figure(sum(failed), "")


def measure(tool: Tool, records: list[Record]) -> Iterator[tuple[str, Figure]]:
    labels = sorted({span["label"] for record in records for span in record["spans"]})
    spans_of = {record["text"]: record["spans"] for record in records}.__getitem__
    tool.set_up()
    plain, marked = tool.create("plain", labels), tool.create("marked", labels)
    people = [tool.annotator(f"annotator{number}", plain) for number in range(ANNOTATORS + 1)]
    time.sleep(SETTLING_SECONDS)

    def rate(action: Callable[..., object], *arguments: Any) -> Figure:
        return Figure(len(records) / seconds(action, *arguments), "/s")

    texts = tool.as_file({"id": record["id"], "text": record["text"]} for record in records)
    yield "import, plain", rate(tool.upload, plain, texts)
    alone = people.pop()
    yield "save and next, median", median_round(alone(spans_of), 1000 if isinstance(tool, Spanloop) else 100)
    yield from together(people, spans_of)
    yield "import, with spans", rate(tool.upload, marked, tool.as_file(records))
    files = []
    yield "export", rate(lambda: files.append(tool.download(marked)))
    if tool.count_spans(files[0]) != sum(len(record["spans"]) for record in records):
        raise click.ClickException(f"{tool.title} did not export every span.")
    restarts = []
    for _ in range(3):
        tool.stop()
        restarts.append(seconds(tool.start))
    yield "restart to first page, median", Figure(1000 * statistics.median(restarts), " ms")
    if isinstance(tool, Spanloop):
        time.sleep(SETTLING_SECONDS)
        (tool.folder / "plain.jsonl").write_bytes(texts)
        (tool.folder / "marked.jsonl").write_bytes(tool.as_file(records))
        yield "`spanloop import`, plain", rate(tool.command, "import", "plain-2", "plain.jsonl")
        yield "`spanloop import`, with spans", rate(tool.command, "import", "marked-2", "marked.jsonl")
        yield "`spanloop export`", rate(tool.command, "export", "marked-2", "-o", "exported.jsonl")
        times = [seconds(tool.command, "--help") for _ in range(5)]
        yield "`spanloop --help`", Figure(1000 * statistics.median(times), " ms")
        copies = (
            {"id": f"{copy}-{each['id']}", "text": each["text"]}
            for copy in range(1, GROWTH)
            for each in records
        )
        tool.upload(plain, tool.as_file(copies))
        time.sleep(SETTLING_SECONDS)
        yield f"save and next, with {GROWTH} times the documents", median_round(alone(spans_of), 1000)


def open_tool(name: str, stack: ExitStack, peers: Path) -> Tool:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    tool: Tool
    if name in PEERS:
        tool = (Doccano if name == "doccano" else LabelStudio)(folder, peers)
    elif name == "postgresql":
        tool = Spanloop(folder, stack.enter_context(services.postgresql(durable=True)) + "postgres")
    else:
        tool = Spanloop(folder)
    stack.callback(tool.stop)
    return tool


def lead(ours: Figure | None, theirs: list[Figure]) -> str:
    if not (ours and ours.unit and theirs):
        return ""
    ratios = (peer.value / ours.value if ours.unit == " ms" else ours.value / peer.value for peer in theirs)
    return f"{min(ratios):.1f}×"


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--documents", default=100_000, show_default=True)
@click.option("--only", multiple=True, type=click.Choice(["sqlite", "postgresql", *PEERS]))
@click.option(
    "--peers",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=Path(__file__).parent / "results",
    help="The folder to install them in.",
)
def main(corpus: Path, documents: int, only: tuple[str, ...], peers: Path) -> None:
    records = made_up(corpus, documents)
    columns: dict[str, dict[str, Figure]] = {}
    for name in only or ("sqlite", *PEERS, "postgresql"):
        with ExitStack() as stack:
            columns[name] = {}
            for row, figure in measure(open_tool(name, stack, peers), records):
                click.echo(f"{name}: {row}: {figure}", err=True)
                columns[name][row] = figure
    rows = [
        [
            row,
            *(column.get(row, "") for column in columns.values()),
            lead(
                columns.get("sqlite", {}).get(row),
                [columns[p][row] for p in PEERS if row in columns.get(p, ())],
            ),
        ]
        for row in dict.fromkeys(row for column in columns.values() for row in column)
    ]
    click.echo(table(["", *columns, "SQLite against the better peer"], rows))


if __name__ == "__main__":
    main()
