import click

from spanloop import accounts
from spanloop.site import open_site
from spanloop.store import users
from spanloop.store.users import ROLES, Role


@click.group("user")
def command() -> None:
    """Add people and make sign-in links."""


@command.command()
@click.argument("name")
@click.option("--role", type=click.Choice(ROLES), default="annotator", show_default=True)
def add(name: str, role: Role) -> None:
    """Add a person, and print their one-time sign-in link."""
    site = open_site()
    with site.database.write() as connection:
        url = accounts.sign_in_link(
            connection, users.create(connection, name, role), accounts.site_url(connection, site.settings)
        )
    click.echo(url)


@command.command()
@click.argument("name")
def link(name: str) -> None:
    """Print a new one-time sign-in link, with which the person can also set a new password."""
    site = open_site()
    with site.database.write() as connection:
        url = accounts.sign_in_link(
            connection, users.by_name(connection, name), accounts.site_url(connection, site.settings)
        )
    click.echo(url)
