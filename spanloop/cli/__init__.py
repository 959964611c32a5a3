"""The `spanloop` command. A subcommand's module is imported only when it runs, so `--help` is instant."""

from importlib import import_module
from typing import Any

import click

from spanloop.errors import SpanloopError
from spanloop.process import tune

COMMANDS = {
    "serve": ("serve", "Run the web server, and the workers if there is no Redis."),
    "worker": ("worker", "Run an RQ worker."),
    "import": ("importing", "Add documents, with or without spans, to a project."),
    "export": ("exporting", "Write a project's reviewed documents."),
    "label": ("label", "Add, rename, merge or retire a label."),
    "train": ("train", "Train a project's model now."),
    "predict": ("predict", "Find spans in files, with a trained model."),
    "evaluate": ("evaluate", "Measure a model's precision, recall and F1."),
    "export-model": ("export_model", "Write a trained model to a folder, with a model card."),
    "field": ("field", "Make a label a field, and set how its values are read."),
    "source": ("source", "Add teachers and rules that suggest spans before any model."),
    "simulate": ("simulate", "Play an annotator, and show F1 against the time spent."),
    "agreement": ("agreement", "Show how far the people in a project agree."),
    "mistakes": ("mistakes", "List the reviews that are likeliest to be wrong."),
    "member": ("member", "Add people to a project, or remove them."),
    "delete": ("delete", "Remove documents or a project for good."),
    "backup": ("backup", "Write the database and the models to one file."),
    "restore": ("restore", "Fill a new site from a backup."),
    "doctor": ("doctor", "Check the set-up, and say what to mend."),
    "user": ("user", "Add people and make sign-in links."),
    "token": ("token", "Print a new API token."),
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return (
            import_module(f"spanloop.cli.{COMMANDS[cmd_name][0]}").command if cmd_name in COMMANDS else None
        )

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SpanloopError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="spanloop")
def main() -> None:
    """Turn text into labelled entities and a trained model."""
    tune()
