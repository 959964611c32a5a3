import itertools
from statistics import fmean
from types import SimpleNamespace

import numpy as np
import pytest

from spanloop.model import passages
from spanloop.model.boundary import WINDOW
from spanloop.model.passages import Passages
from spanloop.spans import Example, Known, Span
from tests.model.examples import LABELS

READ = Known(covered=frozenset(LABELS))


def deal(tokenizer, examples, learnt=()):
    model = SimpleNamespace(tokenizer=tokenizer, labels=LABELS, window=WINDOW)
    batches = Passages(model, examples, learnt, np.random.default_rng(0)).batches(256)
    return itertools.chain.from_iterable(batches)


@pytest.mark.parametrize("word", ["word ", "Stop. ", "北"])
def test_in_time_all_of_a_long_text_is_dealt_in_short_passages(tokenizer, word):
    dealt = list(itertools.islice(deal(tokenizer, [Example(word * 1_000, READ)]), 200))
    assert max(len(passage.text.subwords) for passage in dealt) < 2 * WINDOW
    starts = {start for passage in dealt for start in passage.text.offsets[:, 0].tolist()}
    assert starts >= set(range(0, 1_000 * len(word), len(word)))


def share_with(tokenizer, word, dealt, count=400):
    return fmean(tokenizer.token_to_id(word) in each.text.subwords for each in itertools.islice(dealt, count))


def test_the_empty_stretches_of_a_long_document_do_not_swamp_its_spans(tokenizer):
    text = "word " * 20_000 + "Tom " + "word " * 20_000
    example = Example(text, Known((Span(100_000, 100_003, "PER"),), READ.covered))
    assert 0.1 < share_with(tokenizer, "tom", deal(tokenizer, [example]), 100) < 0.3


def test_weak_examples_are_dealt_as_often_as_their_weight_says(tokenizer):
    examples = [Example("weak", READ, weight=0.25), Example("strong", READ)] * 50
    assert share_with(tokenizer, "weak", deal(tokenizer, examples)) == pytest.approx(0.2, abs=0.05)


def test_without_coverage_only_the_passages_near_a_span_are_dealt(tokenizer):
    text = "word " * 2_000 + "Tom " + "word " * 2_000
    examples = [Example(text, Known((Span(10_000, 10_003, "PER"),))), Example("nothing is known", Known())]
    dealt = list(itertools.islice(deal(tokenizer, examples), 10))
    assert sum(tokenizer.token_to_id("tom") in passage.text.subwords for passage in dealt) >= 5


def test_however_much_was_learnt_the_new_gets_half_and_few_are_read(tokenizer, monkeypatch):
    read, tokenize = [], passages.tokenize
    monkeypatch.setattr(passages, "tokenize", lambda *arguments: read.append(1) or tokenize(*arguments))
    dealt = deal(tokenizer, [Example("new", READ)] * 200, learnt=[Example("old", READ)] * 10_000)
    assert share_with(tokenizer, "new", dealt) == pytest.approx(0.5, abs=0.08)
    assert len(read) < 1_000
