import itertools

import numpy as np
import pytest

from spanloop.model import passages
from spanloop.model.passages import Passages
from spanloop.spans import Example, Known, Span
from tests.model.examples import LABELS

READ = Known(covered=frozenset(LABELS))


def deal(tokenizer, examples):
    batches = Passages(examples, LABELS, tokenizer, np.random.default_rng(0)).batches(256)
    return itertools.chain.from_iterable(batches)


@pytest.mark.parametrize("word", ["word ", "Stop. ", "北"])
def test_one_pass_deals_all_of_a_long_text_once_in_short_passages(tokenizer, word):
    starts = []
    for passage in deal(tokenizer, [Example(word * 3_000, READ)]):
        assert len(passage.text.subwords) < 2 * passages.PASSAGE_TOKENS
        starts += [
            start for start, end in passage.text.offsets.tolist() if end - start == len(word.strip(". "))
        ]
        if len(starts) >= 3_000:
            break
    assert len(starts) == 3_000


def test_without_coverage_only_the_passages_near_a_span_are_dealt(tokenizer):
    text = "word " * 2_000 + "Tom " + "word " * 2_000
    examples = [Example(text, Known((Span(10_000, 10_003, "PER"),))), Example("nothing is known", Known())]
    dealt = list(itertools.islice(deal(tokenizer, examples), 10))
    assert sum(tokenizer.token_to_id("tom") in passage.text.subwords for passage in dealt) >= 5


def test_of_many_examples_the_newest_come_early_and_few_are_read(tokenizer, monkeypatch):
    read, tokenize = [], passages.tokenize
    monkeypatch.setattr(passages, "tokenize", lambda *arguments: read.append(1) or tokenize(*arguments))
    examples = [Example("old", READ)] * 100_000 + [Example("new", READ)] * 50
    dealt = itertools.islice(deal(tokenizer, examples), 600)
    assert sum(tokenizer.token_to_id("new") in passage.text.subwords for passage in dealt) == 50
    assert len(read) < 1_000
