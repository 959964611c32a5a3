from importlib import import_module

import click

from spanloop.cli.terminal import show_log
from spanloop.errors import InputError
from spanloop.settings import read_settings
from spanloop.store.jobs import LANES


@click.command("worker")
@click.option("--lane", "lanes", type=click.Choice(LANES), multiple=True, help="Take only this lane's jobs.")
def command(lanes: tuple[str, ...]) -> None:
    """Run an RQ worker, which imports, trains and rescores. It needs SPANLOOP_REDIS_URL."""
    if not read_settings().redis_url:
        raise InputError(
            "SPANLOOP_REDIS_URL is not set, so `spanloop serve` already runs the workers. "
            "Set it for both commands to use RQ."
        )
    show_log(timed=True)
    import_module("spanloop.worker.stopping").stop_on_signals()
    import_module("spanloop.worker.redis_queue").work(lanes or LANES)
