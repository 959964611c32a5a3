"""spaCy pipelines, pattern files and token classifiers, for real."""

import json

import pytest
import spacy

from spanloop.errors import InputError, ModelError
from spanloop.sources import expressions, finders, spacy_finders
from spanloop.sources.definitions import Patterns, Teacher
from tests.installation import SMALL_ENCODER


def found(finder, *texts):
    return [
        [(text[start:end], label) for start, end, label in spans]
        for text, spans in zip(texts, finder.find(texts), strict=True)
    ]


def patterns(*given, **more):
    return finders.load(
        Patterns(patterns=[{"label": label, "pattern": each} for label, each in given], **more)
    )


def test_a_pipeline_reads_long_text_in_windows_and_finds_each_entity_once(tmp_path, monkeypatch):
    monkeypatch.setattr(spacy_finders, "_WINDOW_CHARACTERS", 200)
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "GPE", "pattern": "New York"}])
    nlp.to_disk(tmp_path)
    finder = finders.load(Teacher(kind="spacy", model=str(tmp_path)))
    assert finder.labels == ["GPE"]
    assert found(finder, "😀 to New York. " * 300, "none") == [[("New York", "GPE")] * 300, []]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("xx_absent_sm", "python -m spacy download xx_absent_sm.*spacy-model-xx_absent_sm"),
        ("json", "no spaCy pipeline of that name"),
        ("blank:en", "finds no entities"),
    ],
)
def test_a_pipeline_that_cannot_teach_says_why(name, cause):
    with pytest.raises(ModelError, match=cause):
        finders.load(Teacher(kind="spacy", model=name))


def test_patterns_match_as_in_spacys_own_entity_ruler():
    given = [
        ("ORG", "Acme Ltd."),
        ("LOC", [{"lower": "new"}, {"lower": "york"}]),
        ("LOC", [{"TEXT": "Oslo"}]),
        ("PER", [{"LOWER": {"IN": ["dr", "prof"]}}, {"IS_TITLE": True, "OP": "+"}]),
        ("ID", [{"TEXT": {"REGEX": r"^x\d+$"}, "LENGTH": 3}]),
        ("ID", [{"LOWER": "no"}, {"LOWER": {"REGEX": {"NOT_IN": ["^a", "^b"]}}}]),
    ]
    text = "Dr Ada Byron of Acme Ltd. left NEW York, oslo and Oslo with x12 or x123, no apple, no 5. " * 9
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": label, "pattern": each} for label, each in given])
    expected = [(span.text, span.label_) for span in nlp(text).ents]
    assert len(expected) == 6 * 9
    assert found(patterns(*given), text) == [expected]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ([{"COLOUR": "red"}], "Pattern 1 .* can't be used"),
        ([{"LENGTH": {"REGEX": "1"}}], "LENGTH is no text"),
        ([{"_": {"mine": True}}], "need code"),
        ([{"OP": "*"}] * 4, "3 repeated"),
        ([{"POS": "NOUN"}], "en_core_web_sm"),
        ([{"TEXT": {"REGEX": "(a|aa)+$"}}], "time limit"),
    ],
)
def test_a_pattern_that_cannot_work_is_refused(pattern, cause, monkeypatch):
    monkeypatch.setattr(expressions, "_SECONDS", 0.05)
    with pytest.raises(InputError, match=cause):
        found(patterns(("A", pattern)), "a" * 80 + "b")


def test_a_token_classifier_marks_whole_words_in_text_of_any_length():
    finder = finders.load(Teacher(kind="huggingface", model="dslim/bert-base-NER"))
    assert finder.labels == ["LOC", "MISC", "ORG", "PER"]
    sentence = "😀 Angela Merkel flew to Ouagadougou. "
    long = "It rained all day, and nothing happened. " * 60 + sentence
    expected = [("Angela Merkel", "PER"), ("Ouagadougou", "LOC")]
    assert found(finder, sentence, "\0", long) == [expected, [], expected]


def test_a_model_that_is_no_token_classifier_or_brings_code_is_refused(tmp_path):
    with pytest.raises(ModelError, match="not a token classifier"):
        finders.load(Teacher(kind="huggingface", model=SMALL_ENCODER))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(ModelError, match="no code of its own"):
        finders.load(Teacher(kind="huggingface", model=str(tmp_path)))
    assert not (tmp_path / "ran").exists()
