"""Exact inference over every well-formed labelling of a text, in O(words × labels).

Each word takes one tag: outside, or one of four roles in a span of some label. A labelling scores
the sum of its tags' scores, and its probability is proportional to the exponential of that.

In the gap between two words a labelling is in one of 1 + L states: closed, or open in a label.

    closed  ──outside, single(l)──▶ closed          open(l) ──inside(l)──▶ open(l)
    closed  ──start(l)────────────▶ open(l)         open(l) ──end(l)─────▶ closed

A labelling is well formed if it follows these arrows from closed to closed.

Shapes: B texts, T words, L labels, K = 1 + 4L tags, N spans.
"""

import math
from collections.abc import Callable
from functools import cached_property, reduce
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

OUTSIDE = 0
ROLES = START, INSIDE, END, SINGLE = range(4)

# Finite, so that no sum or product with it gives NaN; its exponential is exactly 0.
IMPOSSIBLE = -1e9
# Blocks save steps, but make each step 1 + L times as wide: B × (1 + L)² cells for each word.
FEWEST_WORDS_IN_BLOCKS = 200
MOST_CELLS_IN_BLOCKS = {"cpu": 1_000, "cuda": 10_000}


def tag(label: int, role: int) -> int:
    return 1 + len(ROLES) * label + role


def tag_count(labels: int) -> int:
    return 1 + len(ROLES) * labels


class WordSpans(NamedTuple):
    """N spans as four columns of indices. `last` is inclusive."""

    row: Tensor
    first: Tensor
    last: Tensor
    label: Tensor


class _Moves(NamedTuple):
    """The scores of the arrows above."""

    to_closed: Tensor  # (B, T, 1 + L): from each state
    start: Tensor  # (B, T, L)
    inside: Tensor  # (B, T, L)


def _sweep(moves: _Moves, total: Callable[..., Tensor], either: Callable[..., Tensor]) -> Tensor:
    """For each gap and state, the score of reaching it from the left: (B, T + 1, 1 + L).

    With log-sum-exp for `total` and `either` this is the forward algorithm; with max, Viterbi's.
    """
    texts, words, states = moves.to_closed.shape
    # A step costs much the same for one text as for many. So a long text is cut into C blocks of S words,
    # which are swept side by side, once it is known with what scores each is entered.
    is_narrow = texts * states**2 <= MOST_CELLS_IN_BLOCKS[moves.start.device.type]
    blocks = math.isqrt(words) if is_narrow and words >= FEWEST_WORDS_IN_BLOCKS else 1
    size = words // blocks + 1
    to_closed, start, inside = (
        pad(move, (0, 0, 0, blocks * size - words))
        .reshape(texts, blocks, size, 1, -1)
        .movedim(2, 0)
        .contiguous()
        for move in moves
    )  # (S, B, C, 1, ...)

    def step(scores: Tensor, word: int) -> Tensor:
        closed = total(scores + to_closed[word], -1, keepdim=True)
        return torch.cat([closed, either(scores[..., :1] + start[word], scores[..., 1:] + inside[word])], -1)

    each_state = to_closed.new_full((states, states), IMPOSSIBLE).fill_diagonal_(0)
    reached = to_closed.new_empty(size, texts, blocks, 1, states)
    reached[0, :, 0] = each_state[0]
    if blocks > 1:
        across = reduce(step, range(size), each_state)  # (B, C, 1 + L, 1 + L): from each state to each
        for block in range(blocks - 1):
            reached[0, :, block + 1] = total(reached[0, :, block].mT + across[:, block], -2, keepdim=True)
    for word in range(size - 1):
        reached[word + 1] = step(reached[word], word)
    return reached.movedim(0, 2).reshape(texts, -1, states)[:, : words + 1]


class Lattice:
    """The distribution over labellings for each of a batch of texts."""

    def __init__(self, scores: Tensor, lengths: Tensor) -> None:
        """`scores` is (B, T, K) and `lengths` is (B,). Scores past a text's length are ignored."""
        # Sums over a million words need double precision to leave probabilities exact.
        self.scores = scores.detach().to(torch.float64, copy=True)
        # Padding is outside at no cost, so nothing below needs to know the lengths.
        padding = torch.arange(scores.shape[1], device=scores.device) >= lengths[:, None]  # (B, T)
        self.scores.masked_fill_(padding[..., None], IMPOSSIBLE)
        self.outside = self.scores[..., :1].masked_fill_(padding[..., None], 0)  # (B, T, 1)
        roles = torch.unflatten(self.scores[..., 1:], -1, (-1, len(ROLES)))  # (B, T, L, 4)
        self.start, self.inside, self.end, self.single = roles.unbind(-1)  # (B, T, L) each
        self.stay_closed = torch.cat([self.outside, self.single], -1)  # (B, T, 1 + L)

    @cached_property
    def _before_and_after(self) -> tuple[Tensor, Tensor]:
        """For each word and state, the log-sum over all that lies to its left and to its right."""
        stay = self.stay_closed.logsumexp(-1, keepdim=True)  # (B, T, 1)
        forward = _Moves(torch.cat([stay, self.end], -1), self.start, self.inside)
        # Read from the right, ends are starts. So one sweep over 2B rows does both directions.
        backward = _Moves(torch.cat([stay, self.start], -1), self.end, self.inside)
        both = _Moves(
            *(torch.cat([ahead, back.flip(1)]) for ahead, back in zip(forward, backward, strict=True))
        )
        left, right = _sweep(both, torch.logsumexp, torch.logaddexp).chunk(2)  # (B, T + 1, 1 + L) each
        return left, right.flip(1)

    @property
    def log_partition(self) -> Tensor:
        """The log-sum of the exponentiated scores of all labellings: (B,)."""
        return self._before_and_after[0][:, -1, 0]

    @cached_property
    def _context(self) -> tuple[Tensor, Tensor]:
        """Per word and state, (B, T, 1 + L): `before + score + after` is a log-probability."""
        left, right = self._before_and_after
        return left[:, :-1] - self.log_partition[:, None, None], right[:, 1:]

    def marginals(self) -> Tensor:
        """The probability of each tag on each word, which is the log-partition's gradient: (B, T, K)."""
        before, after = self._context
        closed_before, open_before = before[..., :1], before[..., 1:]
        closed_after, open_after = after[..., :1], after[..., 1:]
        around = torch.stack(
            [
                closed_before + open_after,  # start
                open_before + open_after,  # inside
                open_before + closed_after,  # end
                (closed_before + closed_after).expand_as(open_after),  # single
            ],
            -1,
        )  # (B, T, L, 4)
        return torch.cat([closed_before + closed_after, around.flatten(2)], -1).add_(self.scores).exp_()

    def entropy(self) -> Tensor:
        """In nats: (B,)."""
        expected_score = self.marginals().mul_(self.scores).sum((1, 2))
        return (self.log_partition - expected_score).clamp(min=0)

    def probabilities(self, spans: WordSpans) -> Tensor:
        """The probability that a labelling holds exactly this span, for each span: (N,)."""
        row, first, last, label = spans
        before, after = self._context
        inside_so_far = self.inside.cumsum(1)  # (B, T, L)
        between = inside_so_far[row, last - 1, label] - inside_so_far[row, first, label]
        several_words = self.start[row, first, label] + between + self.end[row, last, label]
        score = torch.where(first == last, self.single[row, first, label], several_words)
        return (before[row, first, 0] + score + after[row, last, 0]).exp()

    def likely_spans(self, threshold: float) -> WordSpans:
        """Every span with a probability above `threshold`, in no set order."""
        before, after = self._context
        singles = (before[..., :1] + self.single + after[..., :1]).exp() > threshold  # (B, T, L)
        row, first, label = singles.nonzero(as_tuple=True)
        found = [torch.stack([row, first, first, label])]

        # Grow spans a word at a time while they are likely to go on. Those that cover one word
        # exclude each other, so fewer than 1 / threshold of them ever pass over it.
        started = before[..., :1] + self.start  # (B, T, L)
        row, first, label = ((started + after[..., 1:]).exp() > threshold).nonzero(as_tuple=True)
        growing, score = torch.stack([row, first, first, label]), started[row, first, label]  # (4, N), (N,)
        while len(score):
            row, _, last, label = growing
            last += 1
            ended = score + self.end[row, last, label] + after[row, last, 0]
            found.append(growing[:, ended.exp() > threshold])
            score = score + self.inside[row, last, label]
            goes_on = (score + after[row, last, 1 + label]).exp() > threshold
            growing, score = growing[:, goes_on], score[goes_on]
        return WordSpans(*torch.cat(found, 1))

    def best_spans(self) -> WordSpans:
        """The spans of each text's likeliest labelling, by text and then in text order."""
        stay, stay_tag = self.stay_closed.max(-1, keepdim=True)  # (B, T, 1)
        moves = _Moves(torch.cat([stay, self.end], -1), self.start, self.inside)
        best = _sweep(moves, torch.amax, torch.maximum)[:, :-1]  # (B, T, 1 + L)

        # For each word, the last piece of the best labelling that is closed after it.
        here = torch.arange(best.shape[1], device=best.device)[:, None]  # (T, 1)
        starts_here = best[..., :1] + self.start >= best[..., 1:] + self.inside  # (B, T, L)
        open_since = (here * starts_here).cummax(1).values.roll(1, 1)  # (B, T, L)
        state = (best + moves.to_closed).argmax(-1, keepdim=True)  # (B, T, 1)
        firsts = torch.where(state > 0, open_since.gather(-1, (state - 1).clamp(min=0)), here)[..., 0]
        labels = torch.where(state > 0, state, stay_tag)[..., 0] - 1  # (B, T): -1 is outside

        # Follow the pieces back from the end. Each round doubles the stride, so there are log T of them.
        jump = pad(firsts, (1, 0))  # (B, T + 1): from the gap after a piece to the one before
        reached = torch.zeros_like(jump)
        reached[:, -1] = 1
        for _ in range(firsts.shape[1].bit_length()):
            reached = reached.scatter_reduce(1, jump, reached, "amax")
            jump = jump.gather(1, jump)
        row, last = ((reached[:, 1:] > 0) & (labels >= 0)).nonzero(as_tuple=True)
        return WordSpans(row, firsts[row, last], last, labels[row, last])


def log_partition(scores: Tensor, lengths: Tensor) -> Tensor:
    """`Lattice.log_partition` with a gradient, which spares autograd the walk along the words: (B,)."""
    lattice = Lattice(scores, lengths)
    real = torch.arange(scores.shape[1], device=scores.device) < lengths[:, None]  # (B, T)
    zero_with_gradient = (scores - scores.detach()) * lattice.marginals() * real[..., None]
    return lattice.log_partition + zero_with_gradient.sum((1, 2))
