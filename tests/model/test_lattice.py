from collections import Counter

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from spanloop.model.lattice import OUTSIDE, SINGLE, Lattice, WordSpans, log_partition, tag, tag_count
from tests.model.enumeration import log_probabilities, random_scores, tags_of

quick = settings(max_examples=30)


@st.composite
def batches(draw):
    """Scores and unequal lengths. The padding holds scores too, which must not count."""
    lengths = draw(st.lists(st.integers(1, 5), min_size=1, max_size=3))
    scores = random_scores(
        draw(st.integers(0, 999)), len(lengths), max(lengths), labels=draw(st.integers(1, 3))
    )
    return scores, torch.tensor(lengths)


def enumerated(scores, lengths):
    return [log_probabilities(row[:length]) for row, length in zip(scores, lengths, strict=True)]


def listed(spans):
    return list(zip(*(column.tolist() for column in spans), strict=True))


def span_probabilities(scores, lengths):
    probabilities = Counter()
    for row, (labellings, logs, _) in enumerate(enumerated(scores, lengths)):
        for labelling, probability in zip(labellings, logs.exp().tolist(), strict=True):
            probabilities.update({(row, *span): probability for span in labelling})
    return probabilities


@quick
@given(batches())
def test_partition_and_its_gradient(batch):
    scores, lengths = batch
    scores.requires_grad_()
    expected = torch.stack([total for _, _, total in enumerated(scores, lengths)])
    computed = log_partition(scores, lengths)
    assert_close(computed, expected)
    assert_close(
        torch.autograd.grad(computed @ computed, scores), torch.autograd.grad(expected @ expected, scores)
    )


@quick
@given(batches())
def test_marginals(batch):
    marginals = Lattice(*batch).marginals()
    for row, (labellings, logs, _) in enumerate(enumerated(*batch)):
        words = int(batch[1][row])
        tags = torch.tensor([tags_of(labelling, words) for labelling in labellings])
        used = torch.nn.functional.one_hot(tags, marginals.shape[-1])
        assert_close(marginals[row, :words], (used * logs.exp()[:, None, None]).sum(0))


@quick
@given(batches())
def test_entropy(batch):
    expected = [-(logs.exp() @ logs) for _, logs, _ in enumerated(*batch)]
    assert_close(Lattice(*batch).entropy(), torch.stack(expected))


@quick
@given(batches())
def test_probability_of_every_span(batch):
    expected = span_probabilities(*batch)
    spans = WordSpans(*torch.tensor(list(expected)).T)
    assert Lattice(*batch).probabilities(spans).tolist() == pytest.approx(list(expected.values()))


@quick
@given(batches(), st.sampled_from([0.001, 0.03, 0.4]))
def test_likely_spans_are_all_those_above_the_threshold(batch, threshold):
    expected = [span for span, probability in span_probabilities(*batch).items() if probability > threshold]
    assert sorted(listed(Lattice(*batch).likely_spans(threshold))) == sorted(expected)


@quick
@given(batches(), st.booleans())
def test_best_spans_are_a_likeliest_labelling_even_among_ties(batch, with_ties):
    scores, lengths = batch
    scores = scores.sign() if with_ties else scores
    best = listed(Lattice(scores, lengths).best_spans())
    for row, (labellings, logs, _) in enumerate(enumerated(scores, lengths)):
        labelling = tuple(span[1:] for span in best if span[0] == row)
        assert logs[labellings.index(labelling)] == logs.max()


@quick
@given(st.integers(0, 999), st.lists(st.integers(1, 40), min_size=1, max_size=3), st.integers(1, 3))
def test_a_sweep_in_blocks_gives_what_one_word_by_word_does(seed, lengths, labels):
    batch = random_scores(seed, len(lengths), max(lengths), labels=labels), torch.tensor(lengths)
    marginals, best = Lattice(*batch).marginals(), listed(Lattice(*batch).best_spans())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("spanloop.model.lattice.FEWEST_WORDS_IN_BLOCKS", 1)
        assert_close(Lattice(*batch).marginals(), marginals)
        assert listed(Lattice(*batch).best_spans()) == best


def test_probabilities_stay_exact_at_the_end_of_a_long_text():
    words = 5_000
    scores = torch.full((1, words, tag_count(1)), -50.0)
    scores[..., [OUTSIDE, tag(0, SINGLE)]] = 1_000.0
    lattice = Lattice(scores, torch.tensor([words]))
    last_word = WordSpans(*torch.tensor([[0, words - 1, words - 1, 0]]).T)
    assert lattice.probabilities(last_word).item() == pytest.approx(0.5, abs=1e-6)
