"""The REST API on a real server, with its workers."""

import io
import json
import subprocess
import sys
import urllib.request
import zipfile
from pathlib import Path
from urllib.error import HTTPError

import pytest
import spacy

import spanloop
from tests.installation import Installation
from tests.services import wait_for
from tests.travel import travel_records, unlabelled

RECORDS = travel_records(30)
TEXT = "Anna flew to Lima on day 3."


class Served(Installation):
    def call(self, path, body=None):
        return self.api(self.token, path, body)

    def raw(self, path, data=None):
        request = urllib.request.Request(
            f"{self.url}/api{path}", data, {"Authorization": f"Bearer {self.token}"}
        )
        with urllib.request.urlopen(request) as response:
            return response.read()

    def finish(self, job):
        path = f"/projects/trips/jobs/{job['id']}"
        wait_for(lambda: self.call(path)["state"] not in ("queued", "running"), 300)
        job = self.call(path)
        assert job["state"] == "done", job
        return job


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A project that was made, filled and trained through the API alone."""
    served = Served(tmp_path_factory.mktemp("api"), SPANLOOP_RETRAIN_AFTER_REVIEWS="100000")
    served.serve()
    served.token = served.run("token", "admin").stdout.strip()
    served.call("/projects", {"name": "trips", "labels": ["PER", "Place"]})
    served.call("/projects/trips/labels", {"name": "ORG"})
    request = urllib.request.Request(
        f"{served.url}/api/projects/trips/labels",
        b'{"name": "Place", "new_name": "LOC"}',
        {"Authorization": f"Bearer {served.token}"},
        method="PATCH",
    )
    urllib.request.urlopen(request).close()
    for records, query in (
        (RECORDS + unlabelled(travel_records(7, seed=2)), ""),
        (travel_records(30, seed=1), "?held_out=true"),
    ):
        lines = "".join(json.dumps(record) + "\n" for record in records).encode()
        assert served.finish(json.loads(served.raw(f"/projects/trips/imports{query}", lines)))["result"][
            "documents"
        ] == len(records)
    served.finish(served.call("/projects/trips/train", {}))
    yield served
    served.close()


def phrases(text, spans):
    return [(text[span["start"] : span["end"]], span["label"]) for span in spans]


@pytest.mark.parametrize(("show", "count"), [("all", 67), ("done", 60)])
def test_pages_of_documents_hold_each_one_once(served, show, count):
    ids, cursor = [], ""
    while cursor is not None:
        page = served.call(f"/projects/trips/documents?show={show}&limit=25&cursor={cursor}")
        ids += [document["id"] for document in page["items"]]
        cursor = page["next_cursor"]
    assert len(ids) == len(set(ids)) == count


def test_an_export_is_streamed_or_made_by_a_job(served):
    streamed = served.raw("/projects/trips/export?labels=PER,LOC")
    assert [json.loads(line)["spans"] for line in streamed.splitlines()][:30] == [
        each["spans"] for each in RECORDS
    ]
    job = served.finish(served.call("/projects/trips/exports", {"labels": ["PER", "LOC"]}))
    assert job["message"].startswith("Exported 60 records as JSON Lines.")
    assert served.raw(f"/projects/trips/exports/{job['id']}") == streamed
    with pytest.raises(HTTPError) as refusal:
        served.raw("/projects/trips/export?spilt=train")
    with refusal.value as response:
        assert "no parameter 'spilt'" in json.load(response)["error"]["message"]


def test_a_prediction_does_not_wait_behind_a_training(served):
    served.call("/projects/trips/predict", {"texts": [TEXT]})  # warm
    path = f"/projects/trips/jobs/{served.call('/projects/trips/train', {})['id']}"
    wait_for(lambda: served.call(path)["state"] == "running")
    answer = served.call("/projects/trips/predict", {"texts": [TEXT, ""]})
    assert served.call(f"{path}/cancel", {})["state"] == "running"
    assert [phrases(TEXT, spans) for spans in answer["spans"]] == [[("Anna", "PER"), ("Lima", "LOC")], []]
    wait_for(lambda: served.call(path)["state"] == "cancelled")


@pytest.fixture
def folder(served, tmp_path):
    zipfile.ZipFile(io.BytesIO(served.raw("/projects/trips/models/1/download"))).extractall(tmp_path)
    return tmp_path / "trips-model-1"


def test_a_model_leaves_with_its_card_and_needs_no_database(served, folder, tmp_path):
    served.run("export-model", "trips", tmp_path / "written", "--model", "1")
    assert {path.name: path.read_bytes() for path in (tmp_path / "written").iterdir()} == {
        path.name: path.read_bytes() for path in folder.iterdir()
    }
    scores = served.call("/projects/trips/models")["items"][-1]["scores"]
    assert f"| {100 * scores['f1']:.1f} | {scores['spans']} |" in (folder / "README.md").read_text()

    program = (
        "import sys, spanloop; (spans,) = spanloop.load(sys.argv[1]).predict([sys.argv[2]]); "
        "print(len(spans), 'sqlalchemy' in sys.modules)"
    )
    ran = subprocess.run(
        [sys.executable, "-c", program, folder, TEXT],
        capture_output=True,
        text=True,
        env={"HF_HUB_OFFLINE": "1"},
    )
    assert ran.stdout == "2 False\n", ran.stderr
    with pytest.raises(TypeError, match="list of texts"):
        spanloop.load(folder).predict(TEXT)


def test_the_spacy_component_keeps_exact_offsets_and_travels_with_its_pipeline(folder, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("spanloop", config={"path": str(folder)})
    nlp.to_disk(tmp_path / "pipeline")
    folder.rename(tmp_path / "moved away")
    texts = [TEXT, "Anna flew to Lima#3 on day 3.", ""]  # to spaCy, "Lima#3" is one token
    expected = spanloop.load(tmp_path / "moved away").predict(texts)
    assert ("Lima", "LOC") in phrases(texts[1], expected[1])
    for doc, text, spans in zip(spacy.load(tmp_path / "pipeline").pipe(texts), texts, expected, strict=True):
        assert doc.text == text
        assert [(entity.text, entity.label_) for entity in doc.ents] == phrases(text, spans)
        assert list(doc.spans["sc"]) == list(doc.ents)
        assert doc.spans["sc"].attrs["scores"] == [span["confidence"] for span in spans]


def test_generated_requests_get_no_server_error_and_answers_fit_the_openapi_document(served):
    """Last, since it changes the project at random. It never trains, as that would fetch made-up encoders."""
    (served.folder / "schemathesis.toml").write_text('[parameters]\n"path.project" = "trips"\n')
    (served.folder / "openapi.json").write_bytes(served.raw("/openapi.json"))
    command = [Path(sys.executable).with_name("schemathesis"), "run", "openapi.json", "--url", served.url]
    command += ["--header", f"Authorization: Bearer {served.token}", "--exclude-operation-id", "train"]
    for own_access in ("change_person", "revoke_token", "revoke_tokens"):  # or it would lock itself out
        command += ["--exclude-operation-id", own_access]
    command += ["--checks", "not_a_server_error,response_schema_conformance,content_type_conformance"]
    command += ["--phases", "coverage,fuzzing", "--max-examples", "6", "--seed", "1"]
    ran = subprocess.run(command, cwd=served.folder, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout
    assert "Traceback" not in served.log
