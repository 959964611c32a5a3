import os

import click

from spanloop.backups import back_up
from spanloop.cli import options
from spanloop.cli.terminal import progress
from spanloop.site import open_site


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True))
def command(file: str) -> None:
    """Write the database and the models to FILE, a ZIP. The server may keep running."""
    site = open_site()
    os.umask(0o077)  # it holds every text, and the secret that signs sessions
    with options.writing(file) as stream, progress("Backing up") as show:
        missing = back_up(site, stream, show)
    for folder in missing:
        click.echo(f"Left out the model in {site.models_folder / folder}, which is not on disk.", err=True)
