import click

from spanloop import accounts
from spanloop.site import open_site
from spanloop.store import credentials, users
from spanloop.store.users import ROLES, Role
from spanloop.wording import counted


@click.group("user")
def command() -> None:
    """Add people, make sign-in links, and end access."""


@command.command()
@click.argument("name")
@click.option("--role", type=click.Choice(ROLES), default="annotator", show_default=True)
@click.option(
    "--project",
    "project_names",
    metavar="PROJECT",
    multiple=True,
    help="Make them a member of it. Without any, they can work in projects that have no chosen members.",
)
def add(name: str, role: Role, project_names: tuple[str, ...]) -> None:
    """Add a person, and print their one-time sign-in link."""
    site = open_site()
    with site.database.write() as connection:
        person = accounts.add_person(connection, name, role, project_names)
        url = accounts.sign_in_link(connection, person, accounts.site_url(connection, site.settings))
    click.echo(url)


@command.command()
@click.argument("name")
@click.option("--reset", is_flag=True, help="Also remove their password, and sign them out everywhere.")
def link(name: str, reset: bool) -> None:
    """Print a new one-time sign-in link, with which the person can also set a new password."""
    site = open_site()
    with site.database.write() as connection:
        make_link = accounts.reset_link if reset else accounts.sign_in_link
        url = make_link(
            connection, users.by_name(connection, name), accounts.site_url(connection, site.settings)
        )
    click.echo(url)


@command.command()
@click.argument("name")
def revoke(name: str) -> None:
    """Revoke all of a person's API tokens."""
    with open_site().database.write() as connection:
        revoked = credentials.revoke_all(connection, users.by_name(connection, name).id, "api")
    click.echo(f"Revoked {counted(revoked, 'token')}.")


@command.command()
@click.argument("name")
def deactivate(name: str) -> None:
    """End a person's sign-ins, links and tokens at once. Their reviews stay."""
    with open_site().database.write() as connection:
        accounts.set_active(connection, users.by_name(connection, name), False)
    click.echo(f"Deactivated {name}.")


@command.command()
@click.argument("name")
def activate(name: str) -> None:
    """Let a deactivated person sign in again."""
    with open_site().database.write() as connection:
        accounts.set_active(connection, users.by_name(connection, name), True)
    click.echo(f"Activated {name}.")
