"""From known values alone to answers and their report, with a real encoder."""

import json

import pytest
from click.testing import CliRunner

from spanloop import labelling
from spanloop.cli import main
from spanloop.fields import calibrating, reviewing
from spanloop.fields.live import answerer_of
from spanloop.server.app import create_app
from spanloop.settings import Settings
from spanloop.site import open_site
from spanloop.store import projects
from spanloop.worker import field_training
from spanloop.worker.jobs import run_attended
from tests.fields.receipts import receipts
from tests.projects import ask, is_held_out, make_user, plain_texts, reloaded, stored_documents

RECORDS = "the file of the records that are given"
SECRET = {
    "id": "secret",
    "text": plain_texts(1, held_out=True, pattern="ZYXWV TRADING\nTOTAL $4.{}")[0],
    "fields": {"shop": "Not In The Text"},
}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("fields")


@pytest.fixture(scope="module")
def spanloop(home, fixed_steps):
    def run(*arguments, records=(), fails=False):
        variables = {"SPANLOOP_HOME": str(home)}
        (home / "records.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        typed = [str(home / "records.jsonl" if each == RECORDS else each) for each in arguments]
        result = CliRunner().invoke(main, typed, env=variables, catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result.output if fails else result.stdout

    return run


@pytest.fixture(scope="module")
def trained(home, spanloop):
    unknown = [{"text": record["text"]} for record in receipts(8, seed=2)]
    unknown.append({"text": plain_texts(1, held_out=True)[0]})
    spanloop("import", "shop", RECORDS, records=[*receipts(120), SECRET, *unknown])
    assert "all fields" in spanloop("train", "shop")
    site = open_site(Settings(home=home))
    yield site, ask(site, projects.by_name, "shop")
    site.database.close()


def answerer(site, project):
    with site.database.read() as connection:
        return answerer_of(site, connection, reloaded(site, project))


def test_new_documents_are_answered_by_the_project_and_by_its_folder(trained, spanloop, tmp_path):
    report = json.loads(spanloop("evaluate", "shop", RECORDS, "--json", records=receipts(30, seed=1)))[
        "fields"
    ]
    assert report["all"]["answers"] == 120
    assert report["all"]["exact"] > 0.9
    assert report["all"]["alone"] > 0.5
    assert [each["documents"] for each in report["by_meta"]["till"]] == [15, 15]
    spanloop("export-model", "shop", tmp_path / "model")
    assert (
        json.loads(spanloop("evaluate", tmp_path / "model", RECORDS, "--json", records=receipts(30, seed=1)))[
            "fields"
        ]
        == report
    )


def test_held_out_documents_are_only_measured_on(trained, spanloop):
    site, project = trained
    report = json.loads(spanloop("evaluate", "shop", "--json"))["fields"]
    held_out = sum(is_held_out(record["text"]) for record in receipts(120))
    assert (report["documents"], report["fields"]["shop"]["chosen_on"]) == (held_out + 1, 120 - held_out)
    assert [(each["id"], each["found"]) for each in report["errors"] if not each["found"]] == [
        ("secret", False)
    ]
    assert "notinthetext" not in answerer(site, project).to_json()
    assert "which is not in the text" in spanloop("evaluate", "shop")


def test_rescoring_stores_answers_for_the_documents_without_values(trained):
    site, project = trained
    run_attended(site, project.id, "score", {}, lambda *_: None)
    waiting = {each.id: each.held_out for each in stored_documents(site, project) if each.fields is None}
    order = [pair for pair in ask(site, reviewing.least_certain, project.id, 100) if pair[1] in waiting]
    assert (len(order), set(waiting.values())) == (len(waiting), {True, False})
    with site.database.read() as connection:
        stored = reviewing.stored_answers(site, connection, project, list(waiting))
    for certainty, key in order:  # the model has no say in which held-out documents are reviewed
        assert (certainty == min(each.confidence for each in stored[key].values())) != waiting[key]


def test_the_wanted_accuracy_and_a_renaming_apply_without_training(trained, spanloop):
    site, project = trained
    client = create_app(site).test_client()
    headers = {"Authorization": f"Bearer {spanloop('token', make_user(site, 'admin').name).strip()}"}

    def report():
        return client.get("/api/projects/shop/fields/report", headers=headers).json["report"]

    assert report()["all"]["alone"] > 0
    assert "Accuracy wanted: 99.9%" in spanloop("field", "shop", "--accuracy", 99.9)
    ask(site, labelling.rename_label, project.id, "total", "sum")
    assert report()["all"]["alone"] == 0
    assert report()["fields"]["sum"]["all"]["answers"] > 0
    ask(site, labelling.rename_label, project.id, "sum", "total")
    assert (
        client.post("/api/projects/shop/fields/settings", json={"accuracy": 0.95}, headers=headers).json[
            "accuracy"
        ]
        == 0.95
    )


def test_turning_the_second_opinion_off_takes_the_known_values_out_of_the_model(
    trained, spanloop, monkeypatch
):
    # Whether it earns its place depends on how far the encoder gets in its second of training.
    monkeypatch.setattr(calibrating._Fit, "beats", lambda *_: True)
    spanloop("import", "seconded", RECORDS, records=receipts(60))
    spanloop("train", "seconded")
    site = trained[0]
    project = ask(site, projects.by_name, "seconded")
    assert "harbourbooks" in answerer(site, project).to_json()
    spanloop("field", "seconded", "--no-second-opinion")
    assert not any(each.opinion for each in answerer(site, project).calibrated)
    assert "harbourbooks" not in answerer(site, project).to_json()


def test_with_many_held_out_documents_half_choose_and_the_others_measure(spanloop, monkeypatch):
    monkeypatch.setattr(field_training, "_FEWEST_CHOOSERS", 10)
    monkeypatch.delattr(field_training, "cross_fit")
    spanloop(
        "import", "many", RECORDS, records=[each for each in receipts(30) if not is_held_out(each["text"])]
    )
    spanloop("import", "many", RECORDS, "--held-out", records=receipts(50, seed=3))
    spanloop("train", "many")
    report = json.loads(spanloop("evaluate", "many", "--json"))["fields"]
    assert report["documents"] + report["fields"]["shop"]["chosen_on"] == 50
    assert 10 <= report["documents"] <= 40


def test_training_says_so_if_no_value_is_found(spanloop):
    spanloop(
        "import",
        "lost",
        RECORDS,
        records=[{"text": text, "fields": {"who": "Bo"}} for text in plain_texts(6)],
    )
    assert "0 of 6 known values" in spanloop("field", "lost")
    assert "None of the known values was found" in spanloop("train", "lost", fails=True)
    assert "must be from 50%" in spanloop("field", "lost", "--accuracy", 100, fails=True)
    assert "not fields: who" in spanloop("field", "lost", "who", "--remove")
