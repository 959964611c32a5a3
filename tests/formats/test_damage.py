"""A damaged file gives records that can be stored, or problems that say where and what. Never a crash."""

import gzip
import io
import json
import lzma
import zipfile
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spanloop.formats.reading import FORMATS
from spanloop.formats.records import Problem
from spanloop.limits import clean_name
from spanloop.spans import fit_to_text
from tests.formats.samples import file_samples, json_samples, reusing_fixtures, zipped

SAMPLES = file_samples()
SAMPLES |= {"a.gz": gzip.compress(SAMPLES["csv.csv"], mtime=0), "a.xz": lzma.compress(SAMPLES["jsonl.jsonl"])}
quickly = settings(reusing_fixtures, max_examples=60)
damages = st.tuples(
    st.floats(0, 1),
    st.integers(0, 8) | st.just(10**6),
    st.binary(max_size=4) | st.sampled_from([b'"', b"\n", b"\t", b",", b"[", b"9", b"-"]),
)
WRONG_VALUES = [None, True, -1, 2.5, 10**30, "", " ", "x", [], [None], [[]], [{}], ["a", {}], {}, {"a": 1}]


def damaged(content, damage):
    share, lost, noise = damage
    at = int(share * len(content))
    return content[:at] + noise + content[at + lost :]


def check(items):
    assert items
    for item in items:
        if isinstance(item, Problem):
            assert item.place
            assert str(item).encode()
            continue
        json.dumps([item.id, item.text, item.meta, item.fields], ensure_ascii=False).encode()
        for review in item.reviews:
            assert review.author is None or clean_name(review.author, "person's")
            assert all(fit_to_text(span, item.text) == span for span in review.spans)


@pytest.mark.parametrize("name", SAMPLES)
@quickly
@given(damages)
def test_damaged_bytes(read, name, damage):
    check(read(damaged(SAMPLES[name], damage), name))


@pytest.mark.parametrize("name", ["book.xlsx", "brat.zip"])
@quickly
@given(st.data(), damages)
def test_damage_inside_a_sound_archive(read, name, data, damage):
    with zipfile.ZipFile(io.BytesIO(SAMPLES[name])) as archive:
        files = {member: archive.read(member) for member in archive.namelist()}
    member = data.draw(st.sampled_from(sorted(files)))
    check(read(zipped(files | {member: damaged(files[member], damage)}), name))


@quickly
@given(damages)
def test_damage_inside_a_docbin(read, damage):
    check(read(zlib.compress(damaged(zlib.decompress(SAMPLES["spacy.spacy"]), damage)), "a.spacy"))


@pytest.mark.parametrize("format_name", FORMATS)
def test_every_file_read_as_every_format(read, format_name):
    for name, content in SAMPLES.items():
        check(read(content, name, format=format_name))


def with_one_value_wrong(value):
    yield from WRONG_VALUES
    if isinstance(value, dict):
        for key, inner in value.items():
            yield {name: each for name, each in value.items() if name != key}
            yield from (value | {key: wrong} for wrong in with_one_value_wrong(inner))
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from ([*value[:index], wrong, *value[index + 1 :]] for wrong in with_one_value_wrong(inner))


@pytest.mark.parametrize("sample", [sample for _, sample in json_samples()])
def test_any_value_of_a_record_may_be_wrong(read, sample):
    records = [sample, *with_one_value_wrong(sample)]
    items = read(records)
    check(items)
    assert len(items) == len(records)
