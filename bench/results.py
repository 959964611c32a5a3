"""Results: timing them, showing them, and keeping them so that a long benchmark can be taken up again."""

import json
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import click

option = click.option(
    "--results",
    type=click.Path(file_okay=False, path_type=Path),
    default=Path(__file__).parent / "results",
    help="Runs whose file is in this folder are not repeated.",
)


def seconds(action: Callable[..., object], *arguments: Any) -> float:
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def kept(results: Path, name: str, run: Callable[[], Any]) -> Any:
    file = results / f"{name}.json"
    if not file.exists():
        click.echo(f"Running {name}", err=True)
        started = time.process_time()
        result = run()
        results.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps({"result": result, "processor_seconds": time.process_time() - started}))
    return json.loads(file.read_text())["result"]


def table(titles: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """In Markdown, as the docs have it."""
    return "".join(
        "| " + " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row) + " |\n"
        for row in (titles, ["---"] * len(titles), *rows)
    )
