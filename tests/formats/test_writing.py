"""Out through every writer, and back in."""

import csv
import io
from collections import Counter
from operator import length_hint

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spanloop.formats.records import Entry
from spanloop.formats.writing import WRITERS
from spanloop.spans import Span
from tests.formats.samples import SPAN_WRITERS, SPANS, TEXT, entry, phrases, reusing_fixtures, written
from tests.strategies import texts, texts_with_spans

EXACT = [name for name in SPAN_WRITERS if name != "conll"]
documents = st.lists(texts_with_spans(), min_size=1, max_size=3)
quickly = settings(reusing_fixtures, max_examples=60)


@pytest.mark.parametrize("name", EXACT)
@quickly
@given(cases=documents, note=texts)
def test_awkward_documents_come_back_exactly(read, name, cases, note):
    meta, fields = {"note": note, "text": [2**70]}, {"total": None}
    entries = [entry(text, spans, f"{n - 1}.0", meta, fields=fields) for n, (text, spans) in enumerate(cases)]
    records = read(written(name, entries)[0], "upload")
    assert [(r.id, r.text, r.meta, r.fields) for r in records] == [
        (e.id, e.text, meta, fields) for e in entries
    ]
    for record, (_, spans) in zip(records, cases, strict=True):
        expected = [spans] if spans or name != "doccano" else []
        assert [sorted(review.spans) for review in record.reviews] == expected


@quickly
@given(documents)
def test_conll_keeps_every_span_that_overlaps_no_other_and_counts_the_rest(read, cases):
    def inked(text, spans):
        """Offsets among the characters that are not whitespace."""
        return [(*(len("".join(text[:edge].split())) for edge in span[:2]), span.label) for span in spans]

    content, notes = written("conll", [entry(text, spans) for text, spans in cases])
    lost = 0
    for record, (text, spans) in zip(read(content, "upload"), cases, strict=True):
        assert "".join(record.text.split()) == "".join(text.split())
        kept = inked(record.text, record.reviews[0].spans)
        alone = [a for a in spans if sum(a.start < b.end and b.start < a.end for b in spans) == 1]
        assert set(inked(text, alone)) <= set(kept) <= set(inked(text, spans))
        lost += len(spans) - len(kept)
    assert notes["Spans that overlap another, left out"] == lost


@pytest.mark.parametrize("name", SPAN_WRITERS)
def test_an_unlabelled_document_never_goes_out_as_reviewed(read, name):
    content, notes = written(name, [entry(), entry("Unread.", None, "b")])
    assert [record.text for record in read(content, "upload") if record.reviews] == [TEXT]
    assert name != "conll" or any("Unlabelled documents" in note for note in notes)


@pytest.mark.parametrize("name", EXACT)
def test_annotators_stay_several(read, name):
    records = read(
        written(name, [entry(annotator="ada"), entry(spans=SPANS[:1], annotator="bo")])[0], "upload"
    )
    reviews = [
        (record.id, review.author, list(review.spans)) for record in records for review in record.reviews
    ]
    assert reviews == [("a", "ada", SPANS), ("a", "bo", SPANS[:1])]


@pytest.mark.parametrize("name", SPAN_WRITERS)
def test_further_keys_of_a_span_are_kept_or_counted(read, name):
    content, notes = written(name, [Entry("a", TEXT, {}, {SPANS[0]: {"mood": "glad"}})])
    kept = read(content, "upload")[0].reviews[0].spans[SPANS[0]] == {"mood": "glad"}
    assert kept == (name in ("jsonl", "csv"))
    assert notes["Spans whose further keys this format can't hold"] == (not kept)


@pytest.mark.parametrize("name", SPAN_WRITERS)
def test_an_export_of_nothing_is_a_valid_file(read, name):
    (problem,) = read(written(name, [])[0], "upload")
    assert problem.cause in ("there are no records.", "the file is empty.")


@pytest.mark.parametrize("name", SPAN_WRITERS)
def test_the_longest_document_goes_out_and_comes_back(read, name):
    text = ("x" * 999 + " ") * 1999 + "y" * 995 + " Oslo"
    (record,) = read(written(name, [entry(text, [Span(1_999_996, 2_000_000, "LOC")])])[0], "upload")
    assert (len(record.text), phrases(record)) == (2_000_000, [("Oslo", "LOC")])


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@a", "\t=1", " =1", "\r1", "＝1", "'=1", "'tis", "''"])
def test_no_csv_cell_runs_as_a_formula(read, text):
    span = Span(len(text) - 1, len(text), "PER")
    content, _ = written("csv", [entry(text, [span], "=id", annotator="@bo")])
    _, row = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    assert [row[0], row[1], row[-1]] == ["'=id", f"'{text}", "'@bo"]
    (record,) = read(content, "upload")
    (review,) = record.reviews
    assert (record.id, record.text, list(review.spans), review.author) == ("=id", text, [span], "@bo")


def test_conll_labels_have_no_spaces():
    content, notes = written("conll", [entry("Oslo", [Span(0, 4, "Big city")])])
    assert (content, notes["Spans whose label has spaces, written with underscores"]) == (
        b"Oslo\tB-Big_city\n\n",
        1,
    )


def test_doccano_gets_the_offsets_that_its_screen_uses():
    assert b'"label":[[3,7,"LOC"]]' in written("doccano", [entry("🎉 Oslo", [Span(2, 6, "LOC")])])[0]


def test_parquet_is_written_as_it_goes(read):
    entries = iter([entry("Oslo " * 1000, [], key) for key in range(300)])
    chunks = WRITERS["parquet"].write(entries, [], Counter())
    first = next(chunks)
    assert length_hint(entries) > 100
    assert [record.id for record in read(first + b"".join(chunks), "upload")] == list(range(300))
