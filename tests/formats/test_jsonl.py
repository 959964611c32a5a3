import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanloop.formats import jsonl, streams
from spanloop.formats.records import Record, Verdict, derived_id
from spanloop.spans import Span, Suggestion
from tests.formats.samples import noted, phrases, reusing_fixtures
from tests.strategies import texts

CLEAN = '{"id": "a", "text": "Zoë in Oslo", "spans": [{"start": 7, "end": 11, "label": "LOC"}]}\n'


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        ("\ufeff" + CLEAN).encode("utf-16-be"),
        CLEAN.strip(),
        CLEAN.replace("\n", "\r\n") + " \r\n\r\n",
        CLEAN.replace("\n", "\r"),
        CLEAN.replace('"text"', '"Text"').replace('"label"', '"Label "'),
        CLEAN.replace(": 7", ": 7.0").replace(": 11", ': "11"'),
        CLEAN.replace('"LOC"', '" LOC", "text": "Oslo"'),
        '{"id": "a", "text": "Zoë in Oslo", "spans": [[7, 11, "LOC"]]}',
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, content):
    assert read(content) == [
        Record("in.jsonl:1", "a", "Zoë in Oslo", reviews=[Verdict({Span(7, 11, "LOC"): None})])
    ]


def test_another_encoding_is_named_and_then_read_on_request(read):
    (problem,) = read(CLEAN.encode("cp1252"))
    assert str(problem).startswith("in.jsonl:1: this is not utf-8 text")
    assert read(CLEAN.encode("cp1252"), encoding="windows-1252") == read(CLEAN)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "a",}', "not valid JSON (trailing comma at column 14)"),
        ('{"text": "\\ud83d"}', "not valid JSON"),
        ('{"text": "a", "meta": ' + "[" * 5000, "more than 200 levels"),
        ('[{"text": "a"}]', "must be an object"),
        ('"a"', "must be an object"),
        ('{"body": "a"}', "no \"text\" key (its keys: 'body')"),
        ('{"text": 5}', '"text" is 5'),
        ('{"text": "a", "id": true}', '"id" is true'),
        ('{"text": "a", "spans": {}}', "must be a list"),
        ('{"text": "a", "spans": [{"start": 0}]}', 'needs "start", "end" and "label"'),
        ('{"text": "ab", "spans": [[0, 1.5, "X"]]}', "1.5 is not a whole number"),
        ('{"text": "ab", "spans": [[0, true, "X"]]}', "true is not a whole number"),
        ('{"text": "ab", "spans": [[0, 3, "X"]]}', "span 0–3 ends past the text (2 characters)"),
        ('{"text": "ab", "spans": [[0, 1, ""]]}', "can't be empty"),
        (
            '{"text": "😀 ab c", "spans": [{"start": 1, "end": 3, "label": "X", "text": "ab"}]}',
            'says it is "ab"',
        ),
        ('{"text": "a", "meta": {"k": 1}, "k": 2}', "both in"),
    ],
)
def test_a_bad_record_gets_its_place_and_cause_and_reading_goes_on(read, line, cause):
    first, problem, last = read(f"{CLEAN}\n{line}\n{CLEAN}")
    assert (first.id, problem.place, last.id) == ("a", "in.jsonl:3", "a")
    assert cause in problem.cause


def test_other_keys_are_kept(read):
    (record,) = read(
        '{"text": "ab", "meta": {"a": 1}, "n": 12345678901234567890123, '
        '"spans": [{"start": 0, "end": 2, "label": "X", "mood": "glad"}]}'
    )
    assert record.meta == {"a": 1, "n": 12345678901234567890123}
    assert record.reviews[0].spans == {Span(0, 2, "X"): {"mood": "glad"}}


@pytest.mark.parametrize("stamp", [{"source": "model"}, {"answer": "reject"}, {"answer": "ignore"}])
def test_spans_that_no_person_accepted_are_only_suggestions(read, stamp):
    spans = [{"start": 0, "end": 2, "label": "X", "confidence": 0.75}]
    (record,) = read(json.dumps({"text": "ab", "spans": spans, **stamp}))
    assert (record.reviews, record.suggestions) == ([], [Suggestion(0, 2, "X", 0.75, "import")])


def test_a_derived_id_follows_text_and_meta_but_not_key_order():
    assert derived_id("a", {"x": 1, "y": 2}) == derived_id("a", {"y": 2, "x": 1}) != derived_id("a", {})
    assert derived_id("a", {}) == "81d86eb0d525eefc8b92"  # stored ids depend on it


@pytest.mark.parametrize(
    ("text", "start", "note"), [("😀😀 in Oslo.", 8, "UTF-16"), ("a\r\nb\r\nOslo.", 4, "CR LF")]
)
def test_a_stated_phrase_proves_another_way_of_counting(read, text, start, note):
    (record,) = read(
        [{"text": text, "spans": [{"start": start, "end": start + 4, "label": "X", "text": "Oslo"}]}]
    )
    assert (phrases(record), noted(record, note)) == ([("Oslo", "X")], 1)


@pytest.mark.parametrize("labels", [{"label": "glad"}, {"found": [{"start": 0, "end": 1}]}, {"Tags": ["O"]}])
def test_labels_that_are_not_understood_are_reported(read, labels):
    (record,) = read([{"text": "a", **labels}])
    assert (record.reviews, record.meta, noted(record, "not spans in a known form")) == ([], labels, 1)


def test_other_keys_can_be_chosen_for_text_and_id(reader):
    files = {"in.jsonl": [{"key": "k", "Body": "a", "text": "b", "id": 1}]}
    (record,) = reader(files, text_column="body", id_column="key")
    assert (record.id, record.text, record.meta) == ("k", "a", {"text": "b", "id": 1})
    unclear = reader({"in.jsonl": [{"key": "k", "body": "a"}]})
    assert "--text-column" in next(iter(unclear)).cause
    assert (unclear.detected[0].columns, unclear.detected[0].text_column) == (["key", "body"], None)


@pytest.mark.parametrize(
    "content",
    [
        '[{"text": "a"}, {"text": "b"}]',
        '[\n {\n  "text": "a"\n },\n {\n  "text": "b"\n }\n]\n',
        '{\n "text": "a"\n}\n{\n "text": "b"\n}\n',
        '[{"text": "a"}]\n[{"text": "b"}]\n',
        '["a", "b"]',
        '{"version": 1, "data": [{"text": "a"}, {"text": "b"}]}',
        '{"classes": ["X"],\n "annotations": [["a", {}], ["b", {}]]}',
    ],
)
def test_json_is_read_however_it_is_laid_out(read, content):
    assert [record.text for record in read(content, "upload")] == ["a", "b"]


@pytest.mark.parametrize(
    ("rest", "place", "cause"),
    [
        (',\n{"text": 5}]', "in.json:2, record 2", '"text" is 5'),
        ('\n{"text": "b"}]', "in.json:2", "a comma is missing"),
        (',\n{"text":\n b}]', "in.json:3", "near 'b}]'"),
        (',\n{"text": "b', "in.json:2", "Unterminated string"),
        (",\n", "in.json:2", "cut short"),
        ("," + "[" * 100_000, "in.json:1", "levels deep"),
    ],
    ids=range(6),
)
def test_a_fault_in_an_array_is_placed(read, rest, place, cause):
    record, problem = read('[{"text": "a"}' + rest, "in.json")
    assert (record.text, problem.place) == ("a", place)
    assert cause in problem.cause


def test_an_array_on_one_line_is_streamed(reader):
    streaming = reader({"in.json": json.dumps([{"text": "word " * 50}] * 5000)})
    assert next(iter(streaming)).place == "in.json:1, record 1"
    assert streaming.progress < 0.2


@reusing_fixtures
@given(st.lists(texts, min_size=1, max_size=4), st.integers(16, 40), st.booleans())
def test_an_array_is_the_same_wherever_chunks_end(read, monkeypatch, given_texts, chunk, escaped):
    monkeypatch.setattr(streams, "CHUNK_BYTES", chunk)
    content = json.dumps([{"text": text, "n": [-1.5e9, None]} for text in given_texts], ensure_ascii=escaped)
    assert [record.text for record in read(content, "in.json")] == given_texts


@given(texts)
def test_a_record_is_one_line_for_every_splitter(text):
    assert len(jsonl.encode({"text": text}).decode().splitlines()) == 1
