"""One round of training, in which the model also learns how far to trust itself.

Before it learns from a review, a model can be scored on it fairly. So calibration needs no documents of its
own, and the held-out ones stay free to check it.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypedDict

from spanloop.evaluation import countable
from spanloop.model.boundary import BoundaryModel
from spanloop.model.calibration import Calibration
from spanloop.model.decoding import LEAST_PROBABILITY
from spanloop.model.inference import predict
from spanloop.model.training import train
from spanloop.spans import Example

# Enough for a good fit, and only a few seconds to predict.
CALIBRATION_CHARACTERS = 25_000
# A pass takes only so much of what has changed, so that time is left to go over the new reviews often.
CHANGED_CHARACTERS = 60_000
# A new model keeps this share back until near the end, to have something that it has not seen.
KEPT_BACK_SHARE, FEWEST_KEPT_BACK, TIME_FOR_KEPT_BACK = 0.15, 10, 0.2


class Terms(TypedDict):
    """What every kind of training takes."""

    seconds: float
    on_progress: Callable[[float], None]
    seed: int


def train_anew(
    model: BoundaryModel,
    examples: Sequence[Example],
    *,
    weak: Sequence[Example] = (),
    seconds: float,
    on_progress: Callable[[float], None],
    seed: int = 0,
    thorough: bool = False,
) -> None:
    """Train a model that has seen none of these. `weak` examples teach it, but never calibrate it."""
    shuffled = random.Random(seed).sample(examples, len(examples))
    kept_back = _few(shuffled[: round(KEPT_BACK_SHARE * len(shuffled))])
    if len(kept_back) < FEWEST_KEPT_BACK:
        kept_back = []
    later = {id(example) for example in kept_back}
    first = [*weak, *(example for example in shuffled if id(example) not in later)]
    share = 1 - TIME_FOR_KEPT_BACK * bool(kept_back)
    train(
        model,
        first,
        seconds=share * seconds,
        on_progress=lambda done: on_progress(share * done),
        seed=seed,
        thorough=thorough,
    )
    if kept_back:
        train_further(
            model,
            kept_back,
            learnt=first,
            seconds=(1 - share) * seconds,
            on_progress=lambda done: on_progress(share + (1 - share) * done),
            seed=seed,
        )
    else:
        model.calibration = model.calibration.updated([])


def train_further(
    model: BoundaryModel,
    unseen: Sequence[Example],
    *,
    learnt: Sequence[Example] = (),
    changed: Sequence[Example] = (),
    seconds: float,
    on_progress: Callable[[float], None],
    seed: int = 0,
) -> None:
    """Teach a trained model `unseen` reviews and `changed` ones, and rehearse what it has `learnt`."""
    if KEPT_BACK_SHARE * len(unseen) >= FEWEST_KEPT_BACK and 2 * len(unseen) > len(learnt) + len(changed):
        # So much is new that how the model does now says little of how it will do.
        model.calibration = Calibration()
        earlier = [*changed, *learnt]
        train_anew(model, unseen, weak=earlier, seconds=seconds, on_progress=on_progress, seed=seed)
        return
    fair = _few(unseen)
    outcomes = []
    for example, prediction in zip(
        fair, predict(model, (each.text for each in fair), every_above=LEAST_PROBABILITY), strict=True
    ):
        found = {span.span: span.confidence or 0 for span in prediction.suggestions + prediction.alternatives}
        outcomes += [(found[span], span in example.known.spans) for span in countable(example.known, found)]
    model.calibration = model.calibration.updated(outcomes)
    if unseen and changed:
        share = min(1, CHANGED_CHARACTERS / max(1, sum(len(each.text) for each in changed)))
        changed = [replace(each, weight=share * each.weight) for each in changed]
    train(model, [*changed, *unseen], learnt=learnt, seconds=seconds, on_progress=on_progress, seed=seed)


def _few(examples: Sequence[Example]) -> list[Example]:
    few, room = [], CALIBRATION_CHARACTERS
    for example in examples:
        if example.known.covered and len(example.text) <= room:
            few.append(example)
            room -= len(example.text)
    return few
