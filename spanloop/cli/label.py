import click

from spanloop.labelling import add_label
from spanloop.site import open_site
from spanloop.store import projects


@click.command("label")
@click.argument("project_name", metavar="PROJECT")
@click.argument("name")
@click.option(
    "--absent/--unknown", default=None, help="Whether it is absent from earlier reviews, or unknown there."
)
def command(project_name: str, name: str, absent: bool | None) -> None:
    """Add the label NAME to PROJECT. With --absent, it may be a label that is there already."""
    with open_site().database.write() as connection:
        click.echo(add_label(connection, projects.by_name(connection, project_name).id, name, absent))
