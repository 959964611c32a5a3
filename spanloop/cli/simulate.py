import json
from collections.abc import Sequence
from importlib import import_module
from typing import Any, get_args

import click

from spanloop import charts
from spanloop.cli import options
from spanloop.cli.examples import reviewed_examples
from spanloop.cli.terminal import progress
from spanloop.formats.reading import ReadOptions
from spanloop.settings import Ranking
from spanloop.simulation.plan import Checkpoint, Plan

_BAR_CHARACTERS = 40


@click.command("simulate")
@click.argument("pool", type=options.INPUT_FILE)
@click.argument("test", type=options.INPUT_FILE)
@click.option(
    "--minutes",
    type=click.FloatRange(1, 10_000),
    default=60,
    show_default=True,
    help="How long the annotator works.",
)
@click.option("--ranking", type=click.Choice(get_args(Ranking)), help="The order of the queue.")
@click.option("--encoder", metavar="NAME|FOLDER", help="A Hugging Face encoder.")
@click.option("--seed", type=int, default=0, show_default=True, help="Decides the first documents.")
@click.option(
    "--plot", type=click.Path(dir_okay=False), metavar="FILE.svg", help="Draw the curves in this file too."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with figures from 0 to 1.")
@options.reading
def command(
    pool: str,
    test: str,
    minutes: float,
    ranking: Ranking | None,
    encoder: str | None,
    seed: int,
    plot: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Play an annotator who knows the spans in POOL, and measure F1 on TEST as the minutes pass.

    It uses the real queue and trainer, in a site of its own that it then removes.
    """
    pool_examples = reviewed_examples(pool, ReadOptions(**reading))
    test_examples = reviewed_examples(test, ReadOptions(**reading), pool_examples[0].known.covered)
    plan = Plan(minutes=minutes, seed=seed, ranking=ranking, encoder=encoder)
    with progress("Simulating") as show:
        simulate = import_module("spanloop.worker.simulating").simulate
        curve: list[Checkpoint] = simulate(pool_examples, test_examples, plan, on_progress=show)
    click.echo(
        json.dumps({"checkpoints": [each._asdict() for each in curve]}, indent=2)
        if as_json
        else _table(curve)
    )
    if curve[-1].minutes < minutes:
        click.echo(f"The pool ran out after {curve[-1].minutes:.1f} minutes.", err=True)
    if plot:
        with options.writing(plot) as file:
            file.write(_plot(curve).encode())


def _table(curve: Sequence[Checkpoint]) -> str:
    rows = [
        f"{each.minutes:7.1f}  {each.documents:9,}  {each.edits:6,}  {100 * each.f1:7.1f}  "
        + "█" * round(_BAR_CHARACTERS * each.f1)
        for each in curve
    ]
    return "\n".join(
        ["minutes  documents   edits  test F1", *rows, "The minutes are simulated, from fixed costs."]
    )


def _plot(curve: Sequence[Checkpoint]) -> str:
    def against(name: str) -> str:
        points = [charts.Point(getattr(each, name), 100 * each.f1) for each in curve]
        title = f"Test F1 against {name}, simulated"
        return charts.lines({"F1": points}, title=title, x_title=name, y_title="F1", y_range=(0, 100))

    return charts.side_by_side([against(name) for name in ("minutes", "documents", "edits")])
