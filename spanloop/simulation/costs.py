"""What correcting one document costs a person. The prices are fixed, so that runs can be compared."""

from collections.abc import Collection
from typing import NamedTuple

from spanloop.evaluation import ErrorKind, differences
from spanloop.spans import Span, overlap
from spanloop.text import count_read_words

DOCUMENT_SECONDS = 1.0
WORD_SECONDS = 0.25
SHOWN_SECONDS = 0.3
TAKE_SECONDS = 1.0
EDIT_SECONDS: dict[ErrorKind, float] = {"spurious": 1, "label": 1.5, "boundary": 2, "both": 3.5, "missed": 3}


class Effort(NamedTuple):
    seconds: float
    edits: int


def effort(
    text: str,
    right: Collection[Span],
    suggestions: Collection[Span] = (),
    alternatives: Collection[Span] = (),
) -> Effort:
    taken = [span for span in alternatives if span in right]
    # As on the screen, an alternative takes the place of what it overlaps.
    kept = [span for span in suggestions if not any(overlap(span, other) for other in taken)]
    edits = [TAKE_SECONDS] * len(taken)
    edits += [EDIT_SECONDS[difference.kind] for difference in differences([*kept, *taken], right)]
    shown = len(suggestions) + len(alternatives)
    return Effort(_reading_seconds(count_read_words(text), shown) + sum(edits), len(edits))


def expected_seconds(words: int, shown: int, edits: float) -> float:
    """Before anyone knows what the edits are."""
    return _reading_seconds(words, shown) + edits * EDIT_SECONDS["boundary"]


def _reading_seconds(words: int, shown: int) -> float:
    return DOCUMENT_SECONDS + WORD_SECONDS * words + SHOWN_SECONDS * shown
