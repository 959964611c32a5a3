"""Time the Search page in a large project, over HTTP.

python -m bench.search CORPUS, where CORPUS is a JSON Lines file of English sentences with spans. It is
repeated, with a number added to each text. One document in fifty comes with its spans.
"""

import json
import statistics
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import click

from bench.server import NEVER, repeated, seconds
from tests import services
from tests.installation import Installation
from tests.travel import write_jsonl

QUERIES = {
    "a common word": {"search": "the"},
    "a word in one document": {"search": "77777"},
    "common words that never stand in a row": {"search": "in of"},
    "a word's beginning": {"search": "univ*"},
    "a word's ending, in one document": {"search": "*x77777"},
    "a value in `meta`": {"meta": "batch=77"},
    "a label": {"label": "LOC"},
    "a common word, and a state that no document has": {"search": "the", "show": "flagged"},
    "a common word, in the queue's order": {"search": "the", "show": "queue"},
}


def measure(site: Installation, path: Path) -> list[str]:
    cells = [f"{seconds(lambda: site.run('import', 'large', path)):.1f} s"]
    site.run("user", "add", "searcher", "--role", "admin")
    token = site.run("token", "searcher").stdout.strip()
    site.serve()
    for query in QUERIES.values():
        ask = partial(site.api, token, f"/projects/large/search?{urlencode(query | {'limit': 50})}")
        cells.append(f"{1000 * statistics.median(seconds(ask) for _ in range(3)):,.0f} ms")
    site.stop_server()
    return [*cells, f"{seconds(lambda: site.run('delete', 'large', '--id', 7, '--yes')):.1f} s"]


@click.command()
@click.argument("corpus", type=click.File(encoding="utf-8"))
@click.option("--documents", default=1_000_000, show_default=True)
@click.option("--database", "databases", multiple=True, default=["SQLite", "PostgreSQL"], show_default=True)
def main(corpus: click.utils.LazyFile, documents: int, databases: tuple[str, ...]) -> None:
    records = repeated([json.loads(line) for line in corpus], documents)
    for record in records:
        record["meta"] = {"batch": record["id"] // 1000}
        if record["id"] % 50:
            del record["spans"]
    columns = []
    for database in databases:
        with ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            url = (
                stack.enter_context(services.postgresql(True)) + "postgres"
                if database == "PostgreSQL"
                else ""
            )
            site = Installation(folder, SPANLOOP_DATABASE_URL=url, **NEVER)
            stack.callback(site.close)
            columns.append(measure(site, write_jsonl(site.folder / "large.jsonl", records)))
    click.echo(f"| {documents:,} documents | {' | '.join(databases)} |\n{'| --- ' * (len(databases) + 1)}|")
    for row in zip(["`import`", *QUERIES, "`delete` one document"], *columns, strict=True):
        click.echo(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
