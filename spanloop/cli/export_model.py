from pathlib import Path

import click

from spanloop.shipping import Shipment
from spanloop.site import open_site
from spanloop.store import projects


@click.command("export-model")
@click.argument("project_name", metavar="PROJECT")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--model", "number", type=click.IntRange(1, 2**31 - 1), metavar="N", help="Instead of the live one."
)
def command(project_name: str, folder: Path, number: int | None) -> None:
    """Write the live model of PROJECT to a new FOLDER, with a model card."""
    site = open_site()
    with site.database.read() as connection:
        project = projects.by_name(connection, project_name)
    shipment = Shipment(site, project, number)
    shipment.write_folder(folder)
    click.echo(f"Wrote {shipment.name} to {folder}.")
