"""Time importing, reviewing, exporting and predicting, through the commands, HTTP and Python.

python -m bench.server CORPUS, where CORPUS is a JSON Lines file of sentences with spans. It is repeated, with
a number added to each text, to make up the project sizes.
"""

import json
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import click

import spanloop
from tests import services
from tests.installation import Installation
from tests.travel import unlabelled, write_jsonl

SIZES = (1_000, 100_000)
ROUNDS = 200
ANNOTATORS = 8
PREDICTED = 2_000
NEVER = {"SPANLOOP_RETRAIN_AFTER_REVIEWS": "100000000", "SPANLOOP_RETRAIN_EVERY_SECONDS": "100000000"}

Records = list[dict[str, Any]]


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def repeated(corpus: Records, count: int) -> Records:
    return [
        {"id": number, "text": f"{record['text']} {number}", "spans": record["spans"]}
        for number, record in enumerate(islice(cycle(corpus), count))
    ]


def annotate(site: Installation, token: str, records: Records, rounds: int) -> list[float]:
    """The time of each save and next."""
    view = site.api(token, "/projects/plain/next", {})
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        site.api(
            token,
            "/projects/plain/reviews",
            {"document": view["document"], "spans": records[view["id"]]["spans"]},
        )
        view = site.api(token, "/projects/plain/next", {})
        times.append(time.perf_counter() - started)
    return times


def serving(site: Installation, records: Records) -> Iterator[tuple[str, str]]:
    labels = ",".join({span["label"] for record in records for span in record["spans"]})
    plain = write_jsonl(site.folder / "plain.jsonl", unlabelled(records))
    marked = write_jsonl(site.folder / "spans.jsonl", records)
    names = [f"annotator-{number}" for number in range(ANNOTATORS)]
    for name in names:
        site.run("user", "add", name)
    tokens = [site.run("token", name).stdout.strip() for name in names]

    yield (
        "`import`, plain",
        f"{seconds(lambda: site.run('import', 'plain', plain, '--labels', labels)):.1f} s",
    )
    yield "`import`, with spans", f"{seconds(lambda: site.run('import', 'spans', marked)):.1f} s"
    yield "`export`", f"{seconds(lambda: site.run('export', 'spans', '-o', 'out.jsonl')):.1f} s"
    yield "start of `serve`", f"{seconds(site.serve):.1f} s"
    time.sleep(2)  # its workers are still starting
    yield (
        "save and next, median",
        f"{1000 * statistics.median(annotate(site, tokens[0], records, ROUNDS)):.0f} ms",
    )
    with ThreadPoolExecutor(ANNOTATORS) as pool:
        work = partial(annotate, site, records=records, rounds=ROUNDS // 4)
        together = seconds(lambda: list(pool.map(work, tokens)))
    yield (
        f"{ANNOTATORS} annotators with no think time",
        f"{ANNOTATORS * (ROUNDS // 4) / together:.0f} rounds/s",
    )


def predicting(site: Installation, corpus: Records) -> Iterator[tuple[str, float, float]]:
    """For each interface, the seconds for one text and for many."""
    site.import_records("model", corpus[:200])
    site.run("train", "model")
    site.run("export-model", "model", "model")
    texts = [record["text"] for record in repeated(corpus, PREDICTED)]
    files = [
        write_jsonl(site.folder / f"{count}.jsonl", [{"text": text} for text in texts[:count]])
        for count in (1, PREDICTED)
    ]
    one, many = (seconds(partial(site.run, "predict", "model", file)) for file in files)
    yield "`spanloop predict`, with start-up", one, many

    site.serve()
    token = site.run("token", "admin").stdout.strip()
    interfaces: dict[str, Callable[[list[str]], object]] = {
        "`POST /predict`, warm": lambda batch: site.api(token, "/projects/model/predict", {"texts": batch}),
        "`spanloop.load(...).predict`, warm": spanloop.load(site.folder / "model").predict,
    }
    for name, predict in interfaces.items():
        predict(texts[:10])
        one = statistics.median(seconds(partial(predict, [text])) for text in texts[:30])
        yield name, one, seconds(partial(predict, texts))


@click.command()
@click.argument("path", metavar="CORPUS", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(path: Path) -> None:
    corpus = [json.loads(line) for line in path.read_text().splitlines()]

    def new_site(stack: ExitStack, **variables: str) -> Installation:
        site = Installation(stack.enter_context(tempfile.TemporaryDirectory()), **NEVER, **variables)
        stack.callback(site.close)
        return site

    columns = {}
    for database in ("SQLite", "PostgreSQL"):
        for size in SIZES:
            with ExitStack() as stack:
                url = (
                    stack.enter_context(services.postgresql(durable=True)) + "postgres"
                    if database == "PostgreSQL"
                    else ""
                )
                columns[f"{database}, {size:,}"] = dict(
                    serving(new_site(stack, SPANLOOP_DATABASE_URL=url), repeated(corpus, size))
                )
    click.echo(f"| | {' | '.join(columns)} |\n|{' --- |' * (len(columns) + 1)}")
    for row in next(iter(columns.values())):
        click.echo(f"| {row} | {' | '.join(column[row] for column in columns.values())} |")

    click.echo(f"\n| | one sentence | {PREDICTED:,} sentences |\n| --- | --- | --- |")
    with ExitStack() as stack:
        for name, one, many in predicting(new_site(stack), corpus):
            click.echo(f"| {name} | {1000 * one:,.0f} ms | {many:.1f} s |")


if __name__ == "__main__":
    main()
