from collections.abc import Iterator

import click

from spanloop.cli.terminal import progress
from spanloop.errors import InputError
from spanloop.fields import declaring
from spanloop.fields.counting import count_found, described
from spanloop.fields.values import FIELD_TYPES, FieldType
from spanloop.site import Site, open_site
from spanloop.store import fields, labels, projects
from spanloop.store.documents import Document
from spanloop.wording import counted

_MISSES_LISTED = 3


@click.command("field")
@click.argument("project_name", metavar="PROJECT")
@click.argument("name", required=False)
@click.option(
    "--type", "kind", type=click.Choice(FIELD_TYPES), help="By default it is proposed from the known values."
)
@click.option("--many/--one", default=None, help="Whether a document can have several values.")
@click.option("--remove", is_flag=True, help="Make it an ordinary label again. Its values are kept.")
@click.option("--accuracy", type=float, metavar="PERCENT", help="Wanted of the answers that are given alone.")
@click.option("--day-first/--month-first", default=None, help="How 03/05/2019 is read.")
@click.option("--decimal-comma/--decimal-point", default=None, help="How 1.250 is read.")
@click.option(
    "--second-opinion/--no-second-opinion",
    default=None,
    help="Use it for the fields where it helps, or never.",
)
def command(
    project_name: str,
    name: str | None,
    kind: FieldType | None,
    many: bool | None,
    remove: bool,
    accuracy: float | None,
    **switches: bool | None,
) -> None:
    """Make the label NAME a field of PROJECT, or change the settings.

    Then list the fields, with how many of their known values are found in the text.
    """
    if name is None and (kind or many is not None or remove):
        raise InputError("Name the field to change: spanloop field PROJECT NAME ...")
    site = open_site()
    with site.database.write() as connection:
        project_id = projects.by_name(connection, project_name).id
        # 0.95 can only mean 95%, since no accuracy under half may be asked for.
        share = accuracy / 100 if accuracy and accuracy > 1 else accuracy
        declaring.change_settings(connection, project_id, accuracy=share, **switches)
        if name is not None and remove:
            declaring.undeclare(connection, project_id, name)
        elif name is not None:
            declaring.declare(connection, project_id, name, kind, many)
    _list(site, project_id)


def _list(site: Site, project_id: int) -> None:
    with site.database.read() as connection, progress("Finding known values") as show:
        declared, settings = fields.load(connection, project_id), fields.settings(connection, project_id)

        def documents() -> Iterator[Document]:
            for done, document in enumerate(
                declaring.valued_documents(connection, labels.load(connection, project_id), None), 1
            ):
                show(None, counted(done, "document"))
                yield document

        found = count_found(declared, documents())
        lines = declaring.conventions(connection, project_id)
        undeclared = declaring.undeclared(connection, project_id)
    for name, field in declared.items():
        click.echo(described(field, found[name]))
        for miss in found[name].misses[:_MISSES_LISTED]:
            click.echo(f"  not found in {miss.id}: {miss.value}")
    if declared:
        opinion = "used where it helps" if settings.second_opinion else "off"
        lines.append(f"Accuracy wanted: {100 * settings.accuracy:g}%. Second opinion: {opinion}.")
    else:
        lines.append("The project has no fields. Import known values, or name a label to make one.")
    if undeclared:
        lines.append(f"Known values that are not fields: {', '.join(undeclared)}.")
    click.echo("\n".join(lines))
