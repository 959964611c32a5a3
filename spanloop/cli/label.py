import click

from spanloop.cli.terminal import progress
from spanloop.curating.relabelling import ChangeLabel
from spanloop.errors import InputError
from spanloop.labelling import add_label, rename_label
from spanloop.site import open_site
from spanloop.store import projects


@click.command("label")
@click.argument("project_name", metavar="PROJECT")
@click.argument("name")
@click.option(
    "--absent/--unknown", default=None, help="Whether it is absent from earlier reviews, or unknown there."
)
@click.option("--rename", metavar="NEW", help="Give it another name.")
@click.option("--merge-into", metavar="OTHER", help="Make its spans count as another label's.")
@click.option("--retire", is_flag=True, help="Stop showing, training on and exporting it.")
@click.option("--bring-back", is_flag=True, help="Undo its merging or retiring.")
def command(
    project_name: str,
    name: str,
    absent: bool | None,
    rename: str | None,
    merge_into: str | None,
    retire: bool,
    bring_back: bool,
) -> None:
    """Add the label NAME to PROJECT, or change it. With --absent, it may be one that is there already."""
    if sum([absent is not None, rename is not None, merge_into is not None, retire, bring_back]) > 1:
        raise InputError("Those options ask for different things. Give one at a time.")
    site = open_site()
    with site.database.read() as connection:
        project_id = projects.by_name(connection, project_name).id
    if merge_into is not None or retire or bring_back:
        change = ChangeLabel(
            action="retire" if retire else "bring back" if bring_back else "merge",
            name=name,
            into=merge_into or "",
        )
        with progress("Changing the label") as show:
            message = change.perform(site, project_id, show).message
    else:
        with site.database.write() as connection:
            if rename is None:
                message = add_label(connection, project_id, name, absent)
            else:
                message = rename_label(connection, project_id, name, rename)
    click.echo(message)
