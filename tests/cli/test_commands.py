import json
import socket
import subprocess
import sys

import pytest

from tests.travel import travel_records, unlabelled, write_jsonl


def test_import_train_evaluate_predict_and_export(installation):
    run, folder = installation.run, installation.folder
    training, test = travel_records(30), travel_records(40, seed=1)
    assert (
        "Imported 30 documents"
        in run("import", "trips", write_jsonl(folder / "train.jsonl", training)).stdout
    )
    run("import", "trips", write_jsonl(folder / "test.jsonl", test), "--held-out")
    assert "all labels" in run("train", "trips").stdout

    (model_folder,) = (folder / "home/models").glob("*/*")
    figures = json.loads(run("evaluate", model_folder, "test.jsonl", "--json").stdout)
    assert figures["f1"] > 0.9
    assert (figures["documents"], sorted(figures["labels"])) == (40, ["LOC", "PER"])
    assert json.loads(run("evaluate", "trips", "--json").stdout)["documents"] >= 40

    new = travel_records(5, seed=2)
    run("predict", "trips", write_jsonl(folder / "new.jsonl", unlabelled(new)), "-o", "guessed.jsonl")
    guessed = [json.loads(line) for line in (folder / "guessed.jsonl").read_text().splitlines()]
    assert [(each["id"], each["source"]) for each in guessed] == [(each["id"], "model") for each in new]
    assert all(0 < span["confidence"] <= 1 for each in guessed for span in each["spans"])
    assert "as suggestions, not as a review: 5" in run("import", "trips", "guessed.jsonl").stdout
    assert installation.export("trips") == training + test

    run("import", "trips", "train.jsonl", "--held-out")
    assert "now held-out" in run("evaluate", "trips", check=False).stderr


def test_a_failed_import_leaves_no_project_and_a_failed_export_keeps_the_old_file(installation):
    (installation.folder / "bad.jsonl").write_text('{"text": "fine"}\n{"text": \n')
    refused = installation.run("import", "p", "bad.jsonl", check=False)
    assert (refused.returncode, refused.stderr[:35]) == (1, "Error: bad.jsonl:2: not valid JSON ")
    assert "no project named 'p'" in installation.run("export", "p", "-o", "bad.jsonl", check=False).stderr
    assert "Left out bad.jsonl:2" in installation.run("import", "p", "bad.jsonl", "--skip-bad").stderr
    assert [record["text"] for record in installation.export("p", "--all")] == ["fine"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["worker"], "`spanloop serve` already runs the workers"),
        (["token", "nobody"], "Nobody is named 'nobody'"),
        (["train", "p"], "Too few reviews to train"),
        (["predict", "p", "-"], "has no model yet"),
        (["export", "p", "-o", "missing/out.jsonl"], "Can't write missing/out.jsonl"),
        (["export", "p", "-o", "out.xlsx"], "does not write .xlsx"),
        (["import", "a/b", "-"], "can't hold a slash"),
    ],
)
def test_a_mistake_gets_a_message_and_no_traceback(installation, arguments, message):
    installation.import_records("p", [{"text": "One."}])
    result = installation.run(*arguments, check=False, stdin="")
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_serve_names_a_port_in_use_and_links_point_to_the_running_server(installation):
    with socket.create_server(("127.0.0.1", installation.port)):
        assert "--port" in installation.run("serve", "--port", installation.port, check=False).stderr
    assert installation.serve().startswith(installation.url)
    assert installation.run("user", "add", "someone").stdout.startswith(f"{installation.url}/sign-in/")


def test_help_loads_nothing_heavy():
    check = (
        "import sys; from spanloop.cli import main; main(['--help'], standalone_mode=False); "
        "sys.exit(bool({'torch', 'sqlalchemy', 'flask', 'pydantic'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", check], capture_output=True).returncode == 0
