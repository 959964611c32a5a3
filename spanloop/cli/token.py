import click

from spanloop.site import open_site
from spanloop.store import credentials, users


@click.command("token")
@click.argument("name")
@click.option(
    "--for", "use", metavar="TEXT", default="", help="What will use it, to tell it from others later."
)
def command(name: str, use: str) -> None:
    """Print a new API token for the person NAME, and nothing else. It can't be shown again."""
    with open_site().database.write() as connection:
        token = credentials.issue(connection, users.by_name(connection, name), "api", use)
    click.echo(token)
