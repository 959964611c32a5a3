"""Arguments that several commands share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

import click

from spanloop.errors import InputError
from spanloop.formats.reading import FORMATS
from spanloop.formats.source import Source
from spanloop.wording import names_in

INPUT_FILE = click.Path(exists=True, allow_dash=True)

Command = TypeVar("Command", bound=Callable[..., Any])


def names(_context: click.Context, _option: click.Parameter, given: str | None) -> list[str]:
    return names_in(given or "")


def reading(command: Command) -> Command:
    """The fields of `ReadOptions`."""
    options = [
        click.option("--format", type=click.Choice(list(FORMATS)), help="By default it is detected."),
        click.option("--encoding", default="utf-8", show_default=True, help="Unless a byte-order mark says."),
        click.option("--lines", is_flag=True, help="Make each line of a text file a document."),
        click.option(
            "--offsets",
            type=click.Choice(["characters", "utf-16"]),
            help="How span offsets count, where a file leaves doubt.",
        ),
        click.option("--text-column", metavar="NAME", help="The column or key that holds the text."),
        click.option("--id-column", metavar="NAME", help="The column or key that holds the id."),
        click.option(
            "--tag-names", metavar="O,B-X,...", callback=names, help="What numeric ner_tags stand for."
        ),
        click.option(
            "--ocr-language", metavar="A+B", default="eng", show_default=True, help="Of scanned pages."
        ),
    ]
    return _with_options(command, options)


def known_values(command: Command) -> Command:
    """The fields of `ReadOptions` for known values, and `sheets` for `sources`."""
    options = [
        click.option(
            "--values",
            "sheets",
            metavar="SHEET",
            type=INPUT_FILE,
            multiple=True,
            help="Known values of fields, in CSV or Excel: a row for each document.",
        ),
        click.option("--key-column", metavar="NAME", help="The sheet's column of ids or file names."),
        click.option(
            "--value-columns", metavar="A,B", callback=names, help="Take only these columns of the sheet."
        ),
        click.option("--value-separator", metavar="SIGN", help="What parts several values in one cell."),
        click.option(
            "--missing-absent",
            is_flag=True,
            help="A field that a record or row does not give is absent, not unknown.",
        ),
    ]
    return _with_options(command, options)


def _with_options(command: Command, options: Sequence[Callable[[Command], Command]]) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


output = click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True),
    default="-",
    help="Write to this file instead of standard output.",
)


def sources(files: Sequence[str], sheets: Sequence[str] = ()) -> list[Source]:
    return [
        Source(Path("/dev/stdin"), "standard input", holds_values)
        if name == "-"
        else Source(Path(name).absolute(), click.format_filename(name), holds_values)
        for names, holds_values in ((files, False), (sheets, True))
        for name in names
    ]


@contextmanager
def writing(name: str) -> Iterator[IO[bytes]]:
    """A file appears only once it is whole, so a failure never costs an earlier one."""
    path = Path(name)
    if name == "-" or (path.exists() and not path.is_file()):  # a pipe or a device can't be replaced
        with click.open_file(name, "wb") as stream:
            yield stream
        return
    path = path.resolve()
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            yield file
        partial.replace(path)
    except OSError as error:
        raise InputError(f"Can't write {name}: {error.strerror}.") from None
    finally:
        partial.unlink(missing_ok=True)
