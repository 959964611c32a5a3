import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from spanloop.model.constraints import constrain, negative_log_likelihood
from spanloop.model.lattice import END, INSIDE, OUTSIDE, SINGLE, START, tag
from spanloop.spans import Known, Span
from spanloop.text import word_offsets
from tests.model.enumeration import labellings, log_probabilities, random_scores
from tests.strategies import LABELS, texts_with_spans

A, B = 0, 1
NAMES = ["A", "B"]
BOTH = frozenset(NAMES)
OFFSETS = np.array(word_offsets("aa bb cc dd"))


def span(first, last, label):
    return Span(int(OFFSETS[first, 0]), int(OFFSETS[last, 1]), NAMES[label])


def within(labelling, *regions):
    return all(
        any(a <= first and last <= b and label == c for a, b, c in regions)
        for first, last, label in labelling
    )


def assert_agreeing(known, agrees):
    """The loss and its gradient are those of the labellings that `agrees` accepts, and no others."""
    scores = random_scores(1, len(OFFSETS), labels=2).requires_grad_()
    every, logs, _ = log_probabilities(scores)
    expected = -logs[[bool(agrees(labelling)) for labelling in every]].logsumexp(0)
    (computed,) = negative_log_likelihood(scores[None], [constrain(known, NAMES, OFFSETS)])
    assert_close(computed, expected)
    assert_close(torch.autograd.grad(computed, scores), torch.autograd.grad(expected, scores))


CASES = {
    "nothing known": (Known(), lambda found: True),
    "read and empty": (Known(covered=BOTH), lambda found: not found),
    "adjacent spans stay apart": (
        Known((span(0, 1, A), span(2, 2, A)), BOTH),
        lambda found: found == ((0, 1, A), (2, 2, A)),
    ),
    "an uncovered label is free": (
        Known((span(0, 0, A),), frozenset("A")),
        lambda found: [one for one in found if one[2] == A] == [(0, 0, A)],
    ),
    "a disputed span is unknown": (
        Known((span(0, 0, A),), BOTH, disputed=(span(2, 3, B),)),
        lambda found: found[:1] == ((0, 0, A),) and within(found[1:], (2, 3, B)),
    ),
    "a span inside a disputed one is unknown": (
        Known((span(1, 1, A),), BOTH, disputed=(span(0, 2, B),)),
        lambda found: within(found, (1, 1, A), (0, 2, B)),
    ),
    "a dispute inside a right span is moot": (
        Known((span(0, 2, A),), BOTH, disputed=(span(0, 2, B), span(1, 1, B))),
        lambda found: found == ((0, 2, A),),
    ),
    "a span off word edges is unknown": (
        Known((Span(1, 5, "A"),), BOTH),
        lambda found: within(found, (0, 1, A)),
    ),
    "of nested spans the outermost": (
        Known((span(0, 2, A), span(0, 0, B), span(1, 2, A)), BOTH),
        lambda found: found == ((0, 2, A),),
    ),
    "crossing spans are unknown": (
        Known((span(0, 1, A), span(1, 2, B)), BOTH),
        lambda found: within(found, (0, 1, A), (1, 2, B)),
    ),
    "two labels on one phrase are unknown": (
        Known((span(1, 1, A), span(1, 1, B)), BOTH),
        lambda found: within(found, (1, 1, A), (1, 1, B)),
    ),
    "labels that the model lacks are ignored": (
        Known((Span(0, 11, "C"), span(1, 1, A)), BOTH | {"C"}, (Span(0, 2, "C"),), (Span(3, 8, "C"),)),
        lambda found: found == ((1, 1, A),),
    ),
    "right outweighs rejected": (
        Known((span(0, 1, A),), BOTH, rejected=(span(0, 1, A),)),
        lambda found: found == ((0, 1, A),),
    ),
    "a rejected span off word edges rules nothing out": (
        Known(rejected=(Span(1, 5, "A"),)),
        lambda found: True,
    ),
}


@pytest.mark.parametrize(("known", "agrees"), CASES.values(), ids=CASES)
def test_loss_counts_the_labellings_that_agree(known, agrees):
    assert_agreeing(known, agrees)


EVERY_LABELLING = labellings(len(OFFSETS), 2)
EVERY_SPAN = [labelling[0] for labelling in EVERY_LABELLING if len(labelling) == 1]


@settings(max_examples=60)
@given(st.sampled_from(EVERY_LABELLING), st.sets(st.sampled_from(EVERY_SPAN), min_size=1))
def test_rejected_spans_are_ruled_out_exactly(labelling, rejected):
    right = set(labelling[:1])
    wrong = rejected - right
    known = Known(tuple(span(*one) for one in right), rejected=tuple(span(*one) for one in wrong))
    assert_agreeing(known, lambda found: right <= set(found) and wrong.isdisjoint(found))


def test_passages_of_unequal_length_and_width_share_a_batch():
    passages = [
        constrain(Known(rejected=(span(0, 1, B), span(1, 3, A))), NAMES, OFFSETS),
        constrain(Known((span(1, 3, A),), BOTH), NAMES, OFFSETS[:2], cut_after=True),
    ]
    scores = random_scores(2, 2, 4, labels=2)
    alone = [
        negative_log_likelihood(scores[:1], passages[:1]),
        negative_log_likelihood(scores[1:, :2], passages[1:]),
    ]
    assert_close(negative_log_likelihood(scores, passages), torch.cat(alone))


@pytest.mark.parametrize(
    ("right", "expected"),
    [
        (span(0, 3, A), tag(A, INSIDE)),
        (span(0, 1, A), tag(A, END)),
        (span(1, 2, B), tag(B, START)),
        (span(1, 1, B), tag(B, SINGLE)),
        (span(2, 3, B), OUTSIDE),
    ],
)
def test_a_span_that_crosses_a_cut_keeps_its_roles(right, expected):
    passage = constrain(Known((right,), BOTH), NAMES, OFFSETS[1:2], cut_before=True, cut_after=True)
    scores = random_scores(3, 1, 1, labels=2)
    # Between two cuts, one word can take any tag, and the loss is that of a plain softmax.
    assert_close(negative_log_likelihood(scores, [passage]), -scores.log_softmax(-1)[0, :, expected])


@settings(max_examples=60)
@given(texts_with_spans(), st.sets(st.sampled_from(LABELS)), st.data())
def test_some_labelling_always_agrees(text_and_spans, covered, data):
    text, spans = text_and_spans
    right, rejected, disputed = (tuple(one for one in spans if data.draw(st.booleans())) for _ in range(3))
    offsets = np.array(word_offsets(text))
    first, last = sorted(data.draw(st.integers(0, len(offsets) - 1)) for _ in range(2))
    passage = constrain(
        Known(right, frozenset(covered), rejected, disputed),
        LABELS,
        offsets[first : last + 1],
        cut_before=first > 0,
        cut_after=last < len(offsets) - 1,
    )
    loss = negative_log_likelihood(random_scores(4, 1, last + 1 - first, labels=len(LABELS)), [passage])
    assert -1e-9 < loss.item() < 1e4
