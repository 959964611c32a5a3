"""The confidence above which an answer is given alone."""

from collections.abc import Iterable
from itertools import groupby

_ROOM_FOR_ERROR = 2
"""No single answer is given alone if its chance of being wrong is this many times the share allowed."""


def threshold(trials: Iterable[tuple[float, bool]], accuracy: float) -> float | None:
    """The lowest above which the trials, each a confidence and whether it was right, were so accurate.

    One more error is assumed than was seen, so that a short lucky run proves nothing. None if none will do.
    """
    floor = 1 - _ROOM_FOR_ERROR * (1 - accuracy)
    lowest, right, count = None, 0, 0
    for confidence, equals in groupby(sorted(trials, reverse=True), key=lambda trial: trial[0]):
        if confidence < floor:
            break
        for _, is_right in equals:
            right += is_right
            count += 1
        if right >= accuracy * (count + 1):
            lowest = confidence
    return lowest
