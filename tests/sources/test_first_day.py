"""From unlabelled text to a model, with no review, through the commands."""

import json

import pytest
import spacy
from click.testing import CliRunner

from spanloop.cli import main
from tests.travel import travel_records, unlabelled


@pytest.fixture
def spanloop(tmp_path, monkeypatch, fixed_steps):
    monkeypatch.setenv("SPANLOOP_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.stdout if code == 0 else result.output

    for name, records in (("pool", unlabelled(travel_records(80))), ("test", travel_records(30, seed=1))):
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
    run("import", "trips", "pool.jsonl", "--labels", "PER,LOC,ORG")
    return run


def test_a_teacher_and_a_list_teach_a_first_model(spanloop, tmp_path):
    marked = [
        (record["text"][span["start"] : span["end"]], span["label"])
        for record in travel_records(80)
        for span in record["spans"]
    ]
    nlp = spacy.blank("en")
    people = [{"label": "PERSON", "pattern": phrase} for phrase, label in marked if label == "PER"]
    nlp.add_pipe("entity_ruler").add_patterns(
        [*people, {"label": "CARDINAL", "pattern": [{"IS_DIGIT": True}]}]
    )
    nlp.to_disk(tmp_path / "people")
    (tmp_path / "places.txt").write_text("\n".join(phrase for phrase, label in marked if label == "LOC"))

    assert "|LOC]" in spanloop("source", "try", "trips", "words", "places.txt", "--label", "LOC")
    assert "Too few reviews" in spanloop("train", "trips", code=1)
    added = spanloop("source", "add", "trips", "spacy", "people")
    assert "teaches PERSON=PER." in added
    assert "Drops CARDINAL." in added
    spanloop("source", "add", "trips", "words", "places.txt", "--label", "LOC")
    spanloop("train", "trips")
    assert json.loads(spanloop("evaluate", "trips", "test.jsonl", "--json"))["f1"] > 0.8
    assert spanloop("export", "trips") == ""

    spanloop("import", "trips", "test.jsonl")
    assert "reviewed documents: precision 100.0" in spanloop("source", "add", "trips", "spacy", "people")


def test_a_source_that_fails_is_not_left_behind(spanloop):
    assert "spacy download xx_absent" in spanloop("source", "add", "trips", "spacy", "xx_absent", code=1)
    assert "does not go with" in spanloop("source", "add", "trips", "regex", "a", "--within", "3", code=2)
    spanloop("source", "add", "trips", "cue", "to", "--type", "line", "--label", "LOC", "--name", "to")
    spanloop("source", "add", "trips", "spacy", "xx_absent", "--name", "to", "--replace", code=1)
    spanloop("source", "teach", "trips", "to", "--off")
    assert [
        (each["kind"], each["teaches"]) for each in json.loads(spanloop("source", "list", "trips", "--json"))
    ] == [("cue", False)]
    spanloop("source", "remove", "trips", "to")
    assert "No sources yet" in spanloop("source", "list", "trips")
