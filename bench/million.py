"""A million documents on each database: every page, the server's memory, and fifty annotators beside jobs."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

import click

from bench import busy, large_site, pages
from bench.corpora import ARGUMENT
from bench.results import table
from bench.tools.ours import NO_TRAINING
from tests import services
from tests.installation import Installation

DATABASES = ("SQLite", "PostgreSQL")
SLOWEST_SHOWN = 5


@click.command(help=__doc__)
@click.argument("corpora", type=ARGUMENT)
@click.option("--documents", default=1_000_000, show_default=True)
@click.option("--reviewed", default=0.1, show_default=True, help="The share that has reviews.")
@click.option("--only", multiple=True, type=click.Choice(DATABASES))
def main(corpora: Path, documents: int, reviewed: float, only: tuple[str, ...]) -> None:
    columns, slowest = {}, []
    for database in only or DATABASES:
        with ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            url = "" if database == "SQLite" else stack.enter_context(services.postgresql(True)) + "postgres"
            site = Installation(folder, SPANLOOP_DATABASE_URL=url, **NO_TRAINING)
            stack.callback(site.close)
            click.echo(f"Building the site on {database}", err=True)
            large_site.build(site, corpora, documents, reviewed)
            timings, figures = pages.measure(site)
            click.echo(figures, err=True)
            columns[database] = figures | busy.measure(site, corpora)
            columns[database]["the server's peak memory, at the end"] = f"{pages.peak_megabytes(site):.0f} MB"
            click.echo(columns[database], err=True)
        worst = sorted(timings, reverse=True)[:SLOWEST_SHOWN]
        slowest += [[database, f"`{each.path}`", f"{each.ms:,.0f} ms"] for each in worst]
    rows = [[row, *(column[row] for column in columns.values())] for row in columns[database]]
    click.echo(table([f"{documents:,} documents", *columns], rows))
    click.echo(table(["", "the slowest", "median"], slowest))


if __name__ == "__main__":
    main()
