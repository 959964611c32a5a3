"""What a simulation is asked to do, and what it finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from spanloop.settings import Ranking

_CHECKPOINT_SHARES = (1 / 12, 1 / 6, 1 / 4, 1 / 3, 2 / 3, 1)


@dataclass(frozen=True)
class Plan:
    minutes: float = 60
    checkpoints: Sequence[float] = ()
    """The minutes at which the live model is measured. By default six, closer together at the start."""
    seed: int = 0
    ranking: Ranking | None = None
    encoder: str | None = None
    """Where these two are None, the settings decide."""

    @property
    def moments(self) -> list[float]:
        wanted = self.checkpoints or [share * self.minutes for share in _CHECKPOINT_SHARES]
        return sorted({*(minute for minute in wanted if minute < self.minutes), self.minutes})


class Checkpoint(NamedTuple):
    minutes: float
    documents: int
    """Reviewed so far, held-out ones included."""
    edits: int
    f1: float
    """Of the model that was live, on the test documents. 0 before there is one."""
    models: int = 0
    """How many had been trained."""
    calibration_error: float | None = None
    """Of the live model's suggestions on the test documents."""
    shown_calibration_error: float | None = None
    """Of the suggestions that the annotator was shown since the checkpoint before."""


def minutes_to_reach(curve: Sequence[Checkpoint], f1: float) -> float | None:
    """Along straight lines between the checkpoints, from nothing at the start."""
    for before, after in pairwise([Checkpoint(0, 0, 0, 0), *curve]):
        if after.f1 >= f1 > before.f1:
            return before.minutes + (after.minutes - before.minutes) * (f1 - before.f1) / (
                after.f1 - before.f1
            )
    return None
