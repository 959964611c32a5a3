"""The programs that people hand our exports to, and the files that those programs write."""

import json
import subprocess
import sys

import datasets
import pytest
import spacy
from seqeval.metrics import f1_score
from seqeval.metrics.sequence_labeling import get_entities
from seqeval.scheme import IOB2
from spacy.tokens import DocBin

from spanloop.spans import Span
from tests.formats.samples import SPANS, TEXT, entry, noted, phrases, written

NESTED = Span(4, 8, "LOC")


def test_spacy_trains_on_the_docbin(tmp_path):
    entries = []
    for number in range(40):
        text = f"Ada O'Neil  didn't leave the U.S. on day {number}.\n"
        entries += [entry(text, [Span(0, 10, "PER"), Span(29, 33, "LOC")], number), entry(text, None, number)]
    (tmp_path / "a.spacy").write_bytes(written("spacy", entries)[0])
    nlp = spacy.blank("en")
    nlp.add_pipe("ner")
    nlp.config.to_disk(tmp_path / "config.cfg")
    options = "--paths.train a.spacy --paths.dev a.spacy --training.max_steps 41 --training.eval_frequency 40"
    command = [sys.executable, "-m", "spacy", "train", "config.cfg", "-o", ".", *options.split()]
    subprocess.run([*command, "--training.batcher.size.start", "150"], cwd=tmp_path, check=True)
    assert json.loads((tmp_path / "model-last/meta.json").read_text())["performance"]["ents_r"] == 1


def test_spacy_finds_overlaps_in_the_span_group():
    content, _ = written("spacy", [entry(spans=[*SPANS, NESTED])])
    (doc,) = DocBin().from_bytes(content).get_docs(spacy.blank("en").vocab)
    assert [span.text for span in doc.ents] == ["Zoë Lund", "Oslo"]
    assert [span.text for span in doc.spans["sc"]] == ["Zoë Lund", "Oslo", "Lund"]


def test_a_docbin_from_spacy_says_how_much_is_known(read):
    nlp = spacy.blank("en")
    whole, partly, grouped, unread = docs = [nlp(TEXT) for _ in range(4)]
    whole.ents = [whole.char_span(17, 21, "LOC")]
    whole.spans["other"] = [whole[:1]]
    partly.set_ents([partly.char_span(17, 21, "LOC")], default="missing")
    grouped.spans["sc"] = [grouped.char_span(17, 21, "LOC")]
    *known, unread = read(DocBin(docs=docs).to_bytes(), "upload")
    assert [phrases(record) for record in known] == [[("Oslo", "LOC")]] * 3
    assert [record.reviews[0].covered for record in known] == ["all", None, "all"]
    assert (unread.reviews, noted(known[0], "groups other than")) == ([], 1)


# `datasets` leaves the file for the garbage collector to close.
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning", "ignore::ResourceWarning")
def test_datasets_loads_the_parquet_with_named_tags(tmp_path, read):
    content, _ = written("parquet", [entry(spans=[*SPANS, NESTED]), entry("Unread.", None, "b")])
    (tmp_path / "a.parquet").write_bytes(content)
    dataset = datasets.Dataset.from_parquet(str(tmp_path / "a.parquet"), cache_dir=str(tmp_path))
    reviewed, unread = dataset
    tags = dataset.features["ner_tags"].feature.int2str(reviewed["ner_tags"])
    assert (reviewed["tokens"], tags) == (TEXT.split(), ["B-PER", "I-PER", "O", "O", "B-LOC"])
    assert (len(reviewed["spans"]), unread["spans"], unread["ner_tags"]) == (3, None, None)

    dataset.select_columns(["tokens", "ner_tags"]).to_parquet(tmp_path / "b.parquet")
    record, unlabelled = read((tmp_path / "b.parquet").read_bytes(), "upload")
    assert (list(record.reviews[0].spans), unlabelled.reviews) == (SPANS, [])


def test_seqeval_scores_the_conll():
    def tags(spans):
        lines = written("conll", [entry("AdaBo Lund left", spans)])[0].decode().split("\n")
        return [line.split()[-1] for line in lines if line]

    gold = tags([Span(0, 3, "PER"), Span(3, 10, "PER")])
    assert get_entities(gold) == [("PER", 0, 0), ("PER", 1, 2)]
    guessed = tags([Span(0, 3, "PER"), Span(3, 5, "PER")])
    assert f1_score([gold], [guessed], mode="strict", scheme=IOB2) == 0.5
