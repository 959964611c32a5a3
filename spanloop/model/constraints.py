"""What is known about a text, as constraints on the lattice, and the one loss that follows from them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from spanloop.model.lattice import (
    END,
    IMPOSSIBLE,
    INSIDE,
    OUTSIDE,
    ROLES,
    SINGLE,
    START,
    log_partition,
    tag,
    tag_count,
)
from spanloop.model.words import Indices
from spanloop.spans import Known, Span, overlap

Mask = NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class Constraints:
    """The labellings of one passage that agree with what is known.

    The passage has a stand-in word at either end, in which a span that crosses a cut starts or ends.
    """

    possible: Mask
    """(words + 2, tags): the tags that could occur if nothing were known."""
    allowed: Mask
    """(words + 2, tags + 4 × copies): the tags that agree with what is known."""
    copies: tuple[int, ...]
    """Labels that occur again, with the same scores, after the model's own. See `_reject`."""


def constrain(
    known: Known,
    labels: Sequence[str],
    offsets: Indices,
    *,
    cut_before: bool = False,
    cut_after: bool = False,
) -> Constraints:
    """Constraints on the words at `offsets`, (words, 2), which may be a passage cut from a longer text."""
    index = {label: position for position, label in enumerate(labels)}
    passage = Span(int(offsets[0, 0]), int(offsets[-1, 1]), "")
    right, disputed, rejected = (
        sorted({span for span in spans if span.label in index and overlap(span, passage)})
        for spans in (known.spans, known.disputed, known.rejected)
    )

    def place(span: Span) -> tuple[int, int, bool]:
        """The first and last word that the span touches, and whether it holds them whole."""
        first = int(np.searchsorted(offsets[:, 1], span.start, "right"))
        last = int(np.searchsorted(offsets[:, 0], span.end)) - 1
        whole = first <= last and span.start <= offsets[first, 0] and offsets[last, 1] <= span.end
        return (
            0 if cut_before and span.start < passage.start else first + 1,
            len(offsets) + 1 if cut_after and span.end > passage.end else last + 1,
            bool(whole),
        )

    possible = np.ones((len(offsets) + 2, tag_count(len(labels))), bool)
    possible[[0, -1], 1:] = False
    possible[0, tag(0, START) :: len(ROLES)] = cut_before
    possible[-1, tag(0, END) :: len(ROLES)] = cut_after

    allowed = possible.copy()
    for label in known.covered & index.keys():
        allowed[:, _tags_of(index[label])] = False
    # Every marked span is first merely permitted; those that can be learnt are then required.
    for span in right + disputed:
        first, last, _ = place(span)
        region = slice(first, last + 1), _tags_of(index[span.label])
        allowed[region] = possible[region]
    required = set()
    for span in right:
        first, last, whole = place(span)
        if whole and _is_outermost(span, right, disputed):
            _require(allowed, first, last, index[span.label])
            required.add((first, last, span.label))

    wrong_ends = defaultdict(list)
    for span in rejected:
        first, last, whole = place(span)
        # Of a span that crosses a cut only a part is in sight, and that part may well be right.
        if whole and first > 0 and last <= len(offsets) and (first, last, span.label) not in required:
            wrong_ends[first, index[span.label]].append(last)
    return Constraints(possible, *_reject(allowed, wrong_ends))


def _tags_of(label: int) -> slice:
    return slice(tag(label, 0), tag(label + 1, 0))


def _is_outermost(span: Span, right: Sequence[Span], disputed: Sequence[Span]) -> bool:
    """Whether all that overlaps the span lies within it, and no other right span has both its edges."""
    rivals = [other for other in (*right, *disputed) if other != span and overlap(span, other)]
    return all(
        span.start <= other.start and other.end <= span.end and not (other[:2] == span[:2] and other in right)
        for other in rivals
    )


def _require(allowed: Mask, first: int, last: int, label: int) -> None:
    allowed[first : last + 1] = False
    if first == last:
        allowed[first, tag(label, SINGLE)] = True
    else:
        allowed[first, tag(label, START)] = True
        allowed[first + 1 : last, tag(label, INSIDE)] = True
        allowed[last, tag(label, END)] = True


def _reject(allowed: Mask, wrong_ends: dict[tuple[int, int], list[int]]) -> tuple[Mask, tuple[int, ...]]:
    """Rule out exactly these spans, given as the last words for each first word and label.

    No single tag of a longer span is wrong by itself. So the spans that start where it does move to
    a copy of their label, which can start nowhere else, and can't end where it does.
    """
    columns, copies = [allowed], []
    for (first, label), lasts in wrong_ends.items():
        if first in lasts:
            allowed[first, tag(label, SINGLE)] = False
        if max(lasts) > first and allowed[first, tag(label, START)]:
            allowed[first, tag(label, START)] = False
            copy = allowed[:, _tags_of(label)].copy()  # (words + 2, 4)
            copy[:, [START, SINGLE]] = False
            copy[first, START] = True
            copy[lasts, END] = False
            columns.append(copy)
            copies.append(label)
    return np.concatenate(columns, 1), tuple(copies)


def negative_log_likelihood(scores: Tensor, constraints: Sequence[Constraints]) -> Tensor:
    """Minus the log-probability of all labellings that agree with what is known: (B, T, K) to (B,)."""
    texts, words, tags = scores.shape
    width = max(passage.allowed.shape[1] for passage in constraints)
    lengths = torch.tensor([len(passage.possible) for passage in constraints], device=scores.device)
    masks = np.zeros((2, texts, words + 2, width), bool)
    source_tags = np.full((texts, width), OUTSIDE)
    for row, passage in enumerate(constraints):
        for side, mask in enumerate((passage.possible, passage.allowed)):
            masks[side, row, : mask.shape[0], : mask.shape[1]] = mask
        sources = [*range(tags), *(tag(label, role) for label in passage.copies for role in ROLES)]
        source_tags[row, : len(sources)] = sources

    # The stand-in words favour no tag.
    is_word = torch.arange(words, device=scores.device) < lengths[:, None] - 2  # (B, T)
    scores = torch.nn.functional.pad(scores * is_word[..., None], (0, 0, 1, 1))  # (B, T + 2, K)
    scores = scores.take_along_dim(torch.from_numpy(source_tags).to(scores.device)[:, None], 2)
    both = torch.where(torch.from_numpy(masks).to(scores.device), scores, IMPOSSIBLE)  # (2, B, T + 2, width)
    everything, agreeing = log_partition(both.flatten(0, 1), lengths.repeat(2)).chunk(2)
    return everything - agreeing
