import click

from spanloop import accounts
from spanloop.site import open_site
from spanloop.store import members, projects, users
from spanloop.store.members import MEMBER_ROLES, MemberRole

_project = click.argument("project_name", metavar="PROJECT")


@click.group("member")
def command() -> None:
    """Choose who works in a project. Once you have, only its members and admins can see it."""


@command.command()
@_project
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option("--role", type=click.Choice(MEMBER_ROLES), help="In this project. By default, their account's.")
def add(project_name: str, names: tuple[str, ...], role: MemberRole | None) -> None:
    """Add people to PROJECT, or change their role. They then see only the projects that they are in."""
    with open_site().database.write() as connection:
        project = projects.by_name(connection, project_name)
        for name in names:
            members.add(connection, project.id, users.by_name(connection, name), role)
    _show(project_name)


@command.command()
@_project
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
def remove(project_name: str, names: tuple[str, ...]) -> None:
    """Take people out of PROJECT. Their reviews stay."""
    with open_site().database.write() as connection:
        project = projects.by_name(connection, project_name)
        for name in names:
            members.remove(connection, project.id, users.by_name(connection, name))
    _show(project_name)


@command.command()
@_project
def close(project_name: str) -> None:
    """Keep PROJECT to its members and admins, without adding anyone."""
    with open_site().database.write() as connection:
        members.close(connection, projects.by_name(connection, project_name).id)
    _show(project_name)


@command.command()
@_project
@click.option("--role", type=click.Choice(MEMBER_ROLES), default="annotator", show_default=True)
def invite(project_name: str, role: MemberRole) -> None:
    """Print a link with which one person joins PROJECT, choosing a name and a password if they are new."""
    site = open_site()
    with site.database.write() as connection:
        project = projects.by_name(connection, project_name)
        url = accounts.invitation_link(
            connection, project.id, role, accounts.site_url(connection, site.settings)
        )
    click.echo(url)


@command.command("list")
@_project
def list_members(project_name: str) -> None:
    """List everyone who can see PROJECT."""
    _show(project_name)


def _show(project_name: str) -> None:
    with open_site().database.read() as connection:
        for access in members.listing(connection, projects.by_name(connection, project_name).id):
            click.echo(f"{access.user.name}\t{access.role}\t{access.reason}")
