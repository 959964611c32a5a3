"""Progress and log lines. They go to standard error, so standard output holds only results."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import click
from tqdm import tqdm

_LOG_SECONDS = 5


@contextmanager
def progress(title: str) -> Iterator[Callable[[float | None, str], None]]:
    """A bar on a terminal; in a log file, a line every few seconds."""
    layout = f"{title} {{percentage:3.0f}}% |{{bar:20}}| {{elapsed}} {{desc}}"
    logged_at = time.monotonic()
    with tqdm(total=1, bar_format=layout, leave=False, disable=None, miniters=0) as bar:

        def show(fraction: float | None, message: str) -> None:
            nonlocal logged_at
            if not bar.disable:
                changed_step = fraction is None and message != bar.desc
                bar.set_description_str(message, refresh=changed_step)
                bar.update(0 if fraction is None else fraction - bar.n)
            elif time.monotonic() - logged_at >= _LOG_SECONDS:
                logged_at = time.monotonic()
                click.echo(f"{title}{'' if fraction is None else f' {fraction:.0%}'}: {message}", err=True)

        yield show


class _AboveTheBar(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # a log on a full disk must not take down whatever wrote to it
            tqdm.write(self.format(record), file=sys.stderr)


def show_log(*, timed: bool = False) -> None:
    layout = "%(asctime)s %(message)s" if timed else "%(message)s"
    logging.basicConfig(format=layout, datefmt="%H:%M:%S", handlers=[_AboveTheBar()])
    logging.getLogger("spanloop").setLevel(logging.INFO)
