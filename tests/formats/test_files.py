"""Folders, archives, pipes, detection and limits."""

import bz2
import gzip
import json
import lzma
import os
import pickle
import subprocess
import sys
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanloop import limits
from spanloop.errors import InputError
from spanloop.formats import streams
from spanloop.formats.reading import Reader, ReadOptions
from spanloop.formats.source import Source
from tests.formats.samples import PHRASES, TEXT, file_samples, noted, phrases, reusing_fixtures, zipped
from tests.strategies import texts

SAMPLES = file_samples()
ANNOTATION = "T1\tLOC 17 21\tOslo\n"


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(
    "pack",
    [bytes, gzip.compress, bz2.compress, lzma.compress, lambda data: zipped({"a/b": gzip.compress(data)})],
    ids=["plain", "gz", "bz2", "xz", "zip"],
)
def test_every_format_is_known_by_its_content_however_it_is_packed(read, name, pack):
    (record,) = read(pack(SAMPLES[name]), "upload")
    assert (record.text, phrases(record)) == (TEXT, PHRASES)


@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_comes_through_a_pipe(tmp_path, name):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[SAMPLES[name]], daemon=True).start()
    reader = Reader([Source(pipe, "standard input")])
    assert ([phrases(record) for record in reader], reader.progress) == ([PHRASES], None)


def test_a_folder_and_its_zip_read_alike_without_their_junk(tmp_path, read):
    files = {"b.txt": "Two.", "a/c.txt": TEXT, "a/c.ann": ANNOTATION, "empty.txt": ""}
    files |= dict.fromkeys([".DS_Store", "__MACOSX/._b.txt", "a/annotation.conf", ".git/HEAD"], "junk")
    for name, content in files.items():
        (tmp_path / "notes" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "notes" / name).write_text(content)
    reader = Reader([Source(tmp_path / "notes", "notes")])
    annotated, plain = records = list(reader)
    assert records == read(zipped(files), "notes")
    assert (annotated.place, phrases(annotated)) == ("notes/a/c.ann", [("Oslo", "LOC")])
    assert (plain.text, plain.meta, noted(plain, "Empty files")) == ("Two.", {"file": "b.txt"}, 1)


def test_brat_text_is_sought_beside_a_named_file_but_never_beside_an_upload(tmp_path, reader):
    for name, content in {"a.ann": ANNOTATION, "a.txt": TEXT, "upload2.txt": TEXT}.items():
        (tmp_path / name).write_text(content)
    named = [Source(tmp_path / name, name) for name in ("a.ann", "a.txt")]
    uploaded = reader({"a.txt": TEXT, "a.ann": ANNOTATION})
    for each in Reader(named[:1]), Reader(named), uploaded:
        assert [phrases(record) for record in each] == [[("Oslo", "LOC")]]
    (problem,) = reader({"a.ann": ANNOTATION})
    assert "Import a.txt along with them" in problem.cause


def test_reading_goes_on_after_a_file_that_fails(reader):
    problem, record = reader({"a.gz": gzip.compress(b"One.")[:-6], "b.txt": "Two."})
    assert (problem.place, record.text) == ("a.gz", "Two.")
    assert "gzip file is damaged or cut short" in problem.cause


def test_files_that_each_number_their_rows_import_together(reader):
    def rows(*words):
        return [{"id": number, "text": word} for number, word in enumerate(words)]

    files = {"train.jsonl": rows("a", "b"), "test.jsonl": rows("c", "d"), "again.jsonl": rows("a", "b")}
    assert [record.id for record in reader(files)] == [0, 1, "test.jsonl:0", "test.jsonl:1", 0, 1]


def test_a_text_file_is_one_document_or_one_for_each_line(read):
    assert [record.text for record in read("a\r\n\r\n b\n", "notes.txt")] == ["a\r\n\r\n b\n"]
    assert [record.text for record in read("a\r\n\r\n b\n", "notes.txt", lines=True)] == ["a", " b"]
    assert read('{"text": "a"}', "a.json", format="text")[0].text == '{"text": "a"}'


@pytest.mark.parametrize(
    "prose",
    [
        "[Music] Welcome back.",
        "{name}, your order is here.",
        "Vitamin B\nVitamin E\nVitamin A\n",
        "Jackie O",
        "Well, then\nYes, sir\nNo, thanks\n",
        "We took images, text, and sound.\nThen we left.\n",
        "x^2 is a square",
    ],
)
def test_prose_is_not_taken_for_a_format(read, prose):
    assert [record.text for record in read(prose, "upload")] == [prose]


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (" \n", "a.txt", "is empty"),
        ("[]", "a.json", "no records"),
        ("id,text\n", "a.csv", "no records"),
        ('{"text": "a"}'.encode("utf-16-le"), "a.jsonl", "UTF-16"),
        ("Zoë".encode("cp1252"), "a.txt", "not utf-8"),
        (pickle.dumps([("a", {})]), "a.spacy", "pickle"),
        (b"\x89PNG\r\n\x1a\n\0\0", "a.png", "not text"),
        ("Hello there\nAnd more\n", "a.csv", "--lines"),
        (b"%PDF-1.7", "a", "PDF"),
        (b"\xd0\xcf\x11\xe0\xa1", "a.xls", "Save it as .xlsx"),
        (zipped({"[Content_Types].xml": "<a/>"}), "a.docx", "only .xlsx"),
        (zipped({".DS_Store": "a"}), "a.zip", "no files to read"),
        ("<?xml version='1.0'?><a/>", "a.xml", "XML"),
        ("```csv\nid,text\n1,a\n```\n", "a.csv", "code fence"),
        ("no\ttags\nat\tall\n", "a.conll", "no column holds tags"),
        (zipped({"a": zipped({"a": zipped({"a": zipped({"a": "b"})})})}), "a.zip", "3 times over"),
    ],
    ids=range(16),
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(read, content, name, cause):
    (problem,) = read(content, name)
    assert problem.place.startswith(name)
    assert cause in problem.cause


@pytest.mark.parametrize(
    "options", [{"format": "docx"}, {"encoding": "klingon"}, {"id_column": "body", "text_column": "body"}]
)
def test_options_that_make_no_sense_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options.values()))):
        Reader([], ReadOptions(**options))


@reusing_fixtures
@given(text=(texts | st.text("a\r\n", min_size=1)).filter(str.strip), chunk=st.integers(1, 9))
def test_text_is_the_same_wherever_chunks_end(read, monkeypatch, text, chunk):
    monkeypatch.setattr(streams, "CHUNK_BYTES", chunk)
    text = text.replace("\0", "0")
    lines = [line.decode() for line in text.encode().splitlines()]
    records = read(text.encode("utf-8-sig"), format="text", lines=True)
    assert [record.text for record in records] == list(filter(str.strip, lines))


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ('{"text": "12345678901"}', "a", "11 characters, over 10"),
        ("abcdef\n" * 2, "a", "longer than 10"),
        ("word\tO\n" * 3, "a", "empty line after each sentence"),
        ("x" * 300, "a", "a line is longer than 200"),
        ('[{"text": "' + "x" * 300, "a", "one JSON value is longer than 200"),
        (SAMPLES["spacy.spacy"], "a", "several files"),
    ],
    ids=range(6),
)
def test_input_past_a_limit_is_refused(read, monkeypatch, content, name, cause):
    monkeypatch.setattr(limits, "DOCUMENT_CHARACTERS", 10)
    monkeypatch.setattr(limits, "LINE_CHARACTERS", 200)
    monkeypatch.setattr(limits, "DOCBIN_BYTES", 100)
    (problem,) = read(content, name)
    assert cause in problem.cause


@pytest.mark.parametrize("name", ["book.xlsx", "parquet.parquet", "spacy.spacy", "brat.zip"])
def test_formats_with_compression_of_their_own_keep_to_the_limit(read, monkeypatch, name):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 20)
    (problem,) = read(SAMPLES[name], name)
    assert "unpacks to more than" in problem.cause


@pytest.mark.parametrize("wrapped", [lambda text: [text], lambda text: [[text, {"entities": []}]]])
def test_json_is_known_though_its_first_text_is_longer_than_the_opening(read, wrapped):
    text = 'She said "yes". ' * 5000
    assert [record.text for record in read(json.dumps(wrapped(text)), "upload")] == [text]


def test_listing_the_formats_loads_no_heavy_library():
    script = (
        "import sys, spanloop.formats.reading, spanloop.formats.writing, spanloop.formats.native\n"
        "print({'spacy', 'pyarrow', 'numpy', 'torch', 'openpyxl'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
