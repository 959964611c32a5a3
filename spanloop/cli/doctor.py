from importlib import import_module

import click


@click.command("doctor")
def command() -> None:
    """Check the database, the disk, Redis, the workers and the live models. Exit with 1 on a fault."""
    at_fault = False
    for level, text in import_module("spanloop.worker.diagnosis").findings():
        click.echo(f"{level:<5}  {text}")
        at_fault |= level == "fault"
    raise click.exceptions.Exit(int(at_fault))
