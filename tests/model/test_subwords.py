from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers

from spanloop.model import subwords
from spanloop.model.subwords import tokenize
from spanloop.model.words import Shape
from spanloop.text import word_offsets
from tests.strategies import texts


def edge_subwords(tokenizer, text):
    tokenized = tokenize(tokenizer, text)
    return [tuple(map(tokenizer.id_to_token, pair)) for pair in tokenized.subwords[tokenized.edges].tolist()]


def test_a_word_is_read_at_its_first_and_last_subword(tokenizer):
    assert edge_subwords(tokenizer, " Eat  unaffable, 北") == [
        ("eat", "eat"),
        ("una", "##ble"),
        (",", ","),
        ("北", "北"),
    ]


def test_a_byte_level_tokenizer_sees_a_space_before_the_first_word():
    vocabulary = {token: index for index, token in enumerate(["Ġ", "a", "Ġa", "Ċ", "Ã", "©"])}
    tokenizer = Tokenizer(models.BPE(vocabulary, [("Ġ", "a")]))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    assert edge_subwords(tokenizer, "a\n\né aa") == [("Ġa", "Ġa"), ("Ã", "©"), ("Ġa", "a")]


def test_shapes_keep_what_the_tokenizer_hides(tokenizer):
    assert tokenize(tokenizer, "Ada IBM\niPod mp3 \x00 北").shapes[:, :3].tolist() == [
        [Shape.TITLE, Shape.AFTER_LINE_BREAK, Shape.OWN_SUBWORDS],
        [Shape.UPPER, Shape.AFTER_SPACE, Shape.OWN_SUBWORDS],
        [Shape.MIXED, Shape.AFTER_LINE_BREAK, Shape.OWN_SUBWORDS],
        [Shape.LOWER, Shape.AFTER_SPACE, Shape.SHARES_WITH_NEXT],
        [Shape.DIGITS, Shape.ATTACHED, Shape.SHARES_WITH_PREVIOUS],
        [Shape.SYMBOL, Shape.AFTER_SPACE, Shape.DROPPED],
        [Shape.CASELESS, Shape.AFTER_SPACE, Shape.OWN_SUBWORDS],
    ]


def test_a_word_knows_what_follows_it(tokenizer):
    following = [Shape.BEFORE_SPACE, Shape.BEFORE_LINE_BREAK, Shape.BEFORE_ATTACHED, Shape.BEFORE_LINE_BREAK]
    assert tokenize(tokenizer, "Ada IBM\nmp3").shapes[:, 3].tolist() == following


@given(several=st.lists(texts | st.sampled_from(["", " ", "\x00", "\u0301a", "a\r"]), min_size=1, max_size=4))
def test_texts_are_tokenized_together_as_they_are_alone(tokenizer, several):
    together = tokenize(tokenizer, *several)
    words = subwords = 0
    for text, offsets, count in zip(
        several, together.offsets_by_text(), together.subword_counts, strict=True
    ):
        alone = tokenize(tokenizer, text)
        own_words, own_subwords = slice(words, words + len(offsets)), slice(subwords, subwords + count)
        assert list(map(tuple, offsets.tolist())) == word_offsets(text)
        assert together.subwords[own_subwords].tolist() == alone.subwords.tolist()
        assert together.shapes[own_words].tolist() == alone.shapes.tolist()
        assert (together.edges[own_words] - subwords).tolist() == alone.edges.tolist()
        assert (together.owners[own_subwords] - words).tolist() == alone.owners.tolist()
        words, subwords = own_words.stop, own_subwords.stop


def test_slicing_a_long_text_moves_nothing(tokenizer, monkeypatch):
    text = "An unaffable guide led us round Reykjavik for hours"
    whole = edge_subwords(tokenizer, text)
    monkeypatch.setattr(subwords, "WORDS_PER_SLICE", 2)
    monkeypatch.setattr(subwords, "CHARACTERS_AT_ONCE", 20)
    assert edge_subwords(tokenizer, text) == whole


@given(text=texts)
def test_every_word_has_subwords_and_every_subword_a_word(tokenizer, text):
    tokenized = tokenize(tokenizer, text)
    assert 0 <= tokenized.edges.min() <= tokenized.edges.max() < len(tokenized.subwords)
    assert 0 <= tokenized.owners.min() <= tokenized.owners.max() < len(tokenized.offsets)
