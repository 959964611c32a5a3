from contextlib import nullcontext
from importlib import import_module

import click

from spanloop import accounts
from spanloop.cli.terminal import show_log
from spanloop.settings import DEFAULT_PORT
from spanloop.site import open_site
from spanloop.store import site_values


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    show_default=True,
    help="0 takes any free one.",
)
def command(host: str, port: int) -> None:
    """Update the database and run the web server. Without SPANLOOP_REDIS_URL, run the workers too."""
    show_log(timed=True)
    import_module("spanloop.worker.stopping").stop_on_signals()
    site = open_site()
    server, local_url = import_module("spanloop.server.listening").listen(site, host, port)
    url = site.settings.public_url or local_url
    workers = (
        nullcontext()
        if site.settings.redis_url
        else import_module("spanloop.worker.supervisor").local_workers()
    )
    with workers:
        click.echo(f"Spanloop is running at {url}, with its files in {site.settings.home}")
        with site.database.write() as connection:
            site_values.put(connection, "url", url)
            admin = accounts.admin_without_password(connection)
            link = admin and accounts.sign_in_link(connection, admin, url)
        if admin:
            click.echo(f"Sign in as {admin.name} with this one-time link: {link}")
        else:
            click.echo("Forgotten your password? `spanloop user link NAME` prints a one-time sign-in link.")
        server.run()
