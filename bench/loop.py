"""Simulated minutes to reach an F1, against spaCy's loop and against our own model without the loop.

python -m bench.loop CORPORA [NAME...]
"""

import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, geometric_mean
from types import SimpleNamespace
from unittest.mock import patch

import click
import torch

from bench import corpora, results, spacy_peer
from bench.results import table
from spanloop.model import training
from spanloop.model.boundary import BoundaryModel
from spanloop.model.encoders import choose_encoder
from spanloop.model.rounds import train_anew
from spanloop.simulation.costs import effort
from spanloop.simulation.plan import Checkpoint, Plan, minutes_to_reach
from spanloop.spans import Example
from spanloop.worker import simulating

REPEATED = ("mit-restaurant", "wikigold")
CHECKPOINTS = (5, 10, 15, 20, 30, 45)
ORDER_CHECKPOINTS = (10, 15, 20)


def by_hand(pool: Sequence[Example], test: Sequence[Example], seed: int) -> list[Checkpoint]:
    """An hour in random order with no suggestions. Nothing is held out, and training has no time limit."""
    seconds, done, edits = 0.0, 0, 0
    for example in pool:
        spent = effort(example.text, example.known.spans)
        if (seconds := seconds + spent.seconds) > 3600:
            break
        done, edits = done + 1, edits + spent.edits
    model = BoundaryModel.from_encoder(choose_encoder([each.text for each in pool]), corpora.labels_of(pool))
    train_anew(model, pool[:done], seconds=1e9, on_progress=lambda _: None, seed=seed)
    return [Checkpoint(60, done, edits, corpora.model_f1(model, test))]


def run(folder: Path, name: str, arm: str, seed: int) -> list[Checkpoint]:
    pool, test = corpora.pool(folder, name, seed), corpora.read(folder, name, "test")
    if arm == "spacy":
        return spacy_peer.loop(pool, test, corpora.labels_of(pool), seed)
    if arm == "by-hand":
        return by_hand(pool, test, seed)
    checkpoints = CHECKPOINTS if arm == "default" else ORDER_CHECKPOINTS
    # One thread, as a worker has on two cores, timed by the processor so that runs can share a machine.
    torch.set_num_threads(1)
    clock = SimpleNamespace(monotonic=time.process_time)
    with patch.object(simulating, "time", clock), patch.object(training, "time", clock):
        return simulating.simulate(pool, test, Plan(checkpoints[-1], checkpoints, seed, ranking=arm))


def mean_curve(folder: Path, kept: Path, name: str, arm: str, seeds: int) -> list[Checkpoint]:
    curves = [
        results.kept(kept, f"loop-{name}-{arm}-{seed}", lambda seed=seed: run(folder, name, arm, seed))
        for seed in range(seeds)
    ]
    return [
        Checkpoint(*(None if None in values else fmean(values) for values in zip(*points, strict=True)))
        for points in zip(*curves, strict=True)
    ]


@click.command()
@click.argument("folder", metavar="CORPORA", type=corpora.ARGUMENT)
@click.argument("names", nargs=-1)
@click.option("--seeds", "most_seeds", default=3, help=f"For {' and '.join(REPEATED)}. The others get one.")
@results.option
def main(folder: Path, names: Sequence[str], most_seeds: int, results: Path) -> None:
    targets, curves, reached = [], [], []
    for name in names or corpora.LOOP_CORPORA:
        seeds = most_seeds if name in REPEATED else 1
        ours, spacy, hand = (
            mean_curve(folder, results, name, arm, seeds) for arm in ("default", "spacy", "by-hand")
        )
        orders = [mean_curve(folder, results, name, arm, 1) for arm in ("default", "random")]
        minutes = [minutes_to_reach(ours, rival[-1].f1) for rival in (spacy, hand)]
        told = [each or f"over {CHECKPOINTS[-1]}" for each in minutes]
        by_order = [
            100 * fmean(each.f1 for each in curve if each.minutes in ORDER_CHECKPOINTS) for curve in orders
        ]
        reached.append(minutes)
        targets.append([name, 100 * spacy[-1].f1, told[0], 100 * hand[-1].f1, told[1], *by_order])
        end = ours[-1]
        errors = (f"{error:.3f}" for error in (end.calibration_error, end.shown_calibration_error))
        curves.append([name, *(100 * each.f1 for each in ours), round(end.documents), *errors])
    means = [geometric_mean(column) if all(column) else "–" for column in zip(*reached, strict=True)]
    targets.append(["geometric mean", "", means[0], "", means[1], "", ""])
    for titles, rows in (
        (
            ["spaCy at 60", "our minutes", "by hand at 60", "our minutes", "default order", "random order"],
            targets,
        ),
        ([*(f"F1 at {each}" for each in CHECKPOINTS), "reviews", "ECE, test", "ECE, shown"], curves),
    ):
        click.echo(table(["corpus", *titles], rows))


if __name__ == "__main__":
    main()
