import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spanloop import limits
from spanloop.formats import jsonl, source
from spanloop.formats.reading import Reader, ReadOptions
from spanloop.formats.records import Problem, Record, Verdict, derived_id
from spanloop.formats.source import Source
from spanloop.spans import Span, Suggestion
from tests.strategies import texts, texts_with_spans

reusing_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
CLEAN = '{"id": "a", "text": "Zoë in Oslo", "spans": [{"start": 7, "end": 11, "label": "LOC"}]}\n'


@pytest.fixture
def read(tmp_path):
    def read(content, name="in.jsonl", **options):
        (tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        return list(Reader([Source(tmp_path / "file", name)], ReadOptions(**options)))

    return read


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
        ('{"text": "a", "meta": ' + "[" * 5000, "not valid JSON"),
        ('[{"text": "a"}]', "JSON array"),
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
            '{"text": "😀 ab c", "spans": [{"start": 3, "end": 5, "label": "X", "text": "ab"}]}',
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


def test_a_text_file_is_one_document_or_one_for_each_line(read):
    assert [record.text for record in read("a\r\n\r\n b\n", "notes.txt")] == ["a\r\n\r\n b\n"]
    assert [record.text for record in read("a\r\n\r\n b\n", "notes.txt", lines=True)] == ["a", " b"]
    assert read(CLEAN, "really-jsonl.txt")[0].text == "Zoë in Oslo"


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (" \n", "a.txt", "is empty"),
        ("a,b", "a.csv", "not .csv"),
        ("ab".encode("utf-16-le"), "a.txt", "UTF-16"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(read, content, name, cause):
    (problem,) = read(content, name)
    assert problem.place.startswith(name)
    assert cause in problem.cause


def test_input_past_a_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_CHARACTERS", 10)
    monkeypatch.setattr(limits, "LINE_CHARACTERS", 200)
    assert "11 characters, over 10" in read(CLEAN)[0].cause
    assert "longer than 10" in read("abcdef\n" * 2, "a.txt")[0].cause
    assert "a line is longer than 200" in read("x" * 300)[0].cause


@reusing_fixtures
@given(text=texts | st.text("a\r\n", min_size=1), chunk=st.integers(1, 9))
def test_lines_are_the_same_wherever_chunks_end(tmp_path, monkeypatch, text, chunk):
    monkeypatch.setattr(source, "_CHUNK_BYTES", chunk)
    (tmp_path / "file").write_bytes(text.encode("utf-8-sig"))
    expected = [line.decode() for line in text.encode().splitlines(keepends=True)]
    assert list(Source(tmp_path / "file", "file").lines()) == expected


@reusing_fixtures
@given(texts_with_spans())
def test_what_is_written_reads_back(read, case):
    text, spans = case
    line = jsonl.encode({"text": text, "spans": [span._asdict() for span in spans]})
    (record,) = read(line)
    assert (record.text, list(record.reviews[0].spans)) == (text, spans)
    assert len(line.decode().splitlines()) == 1


@reusing_fixtures
@given(st.integers(0, len(CLEAN)), st.integers(0, 8), st.binary(max_size=4))
def test_a_damaged_file_never_crashes_the_reader(read, at, lost, noise):
    items = read(CLEAN.encode()[:at] + noise + CLEAN.encode()[at + lost :])
    assert items
    assert all(item.cause if isinstance(item, Problem) else isinstance(item.text, str) for item in items)
