from pathlib import Path

import click

from spanloop.backups import restore
from spanloop.cli.terminal import progress
from spanloop.settings import read_settings


@click.command("restore")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Fill a new site from a backup. Its database may be of the other kind."""
    settings = read_settings()
    with progress("Restoring") as show:
        restore(file, settings, show)
    click.echo(f"Restored, with the files in {settings.home}. Start it with `spanloop serve`.")
