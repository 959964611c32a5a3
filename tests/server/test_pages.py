import io
import json
import re
import subprocess
import sys

import pytest

from spanloop import limits, uploads
from spanloop.store import credentials, jobs, projects
from spanloop.worker.jobs import run_job
from tests.projects import exported, make_project, make_user, plain_texts, review, span, stored_documents

ADA = span(0, 3, "PER")
SCRIPT = "<script>alert(1)</script>"


def run_waiting_jobs(site):
    with site.database.read() as connection:
        waiting = jobs.ready(connection, jobs.LANES)
    for job in waiting:
        run_job(site, job.id)


@pytest.fixture
def api(site, app):
    project, user = make_project(site, plain_texts(1)), make_user(site)
    with site.database.write() as connection:
        headers = {"Authorization": f"Bearer {credentials.issue(connection, user, 'api')}"}

    def post(endpoint, body=""):
        data = body if isinstance(body, str) else json.dumps(body)
        return app.test_client().post(f"/api/projects/{project.name}/{endpoint}", data=data, headers=headers)

    post.project = project
    return post


def test_a_program_takes_a_document_and_reviews_it(site, api):
    view = api("next").json
    assert view.keys() >= {"document", "id", "text", "suggestions", "alternatives"}
    assert api("reviews", {"document": view["document"], "spans": [ADA]}).json["revision"] == 1
    assert api("next").status_code == 204
    assert exported(site, api.project)[0]["spans"] == [ADA]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("{", 400, "Invalid JSON"),
        ('{"document": 1, "spans": [], "comment": "\\ud800"}', 400, "Invalid JSON"),
        ({"document": 1}, 400, 'needs "spans"'),
        ({"document": 1, "span": []}, 400, "span: Extra inputs"),
        ({"document": 1, "spans": [{"start": "0", "end": 3, "label": "PER"}]}, 400, "spans.0.start"),
        ({"document": 2**63, "spans": []}, 400, "document"),
        ({"document": 999, "spans": []}, 404, "no document 999"),
    ],
)
def test_a_bad_request_gets_the_one_error_shape(api, body, status, cause):
    response = api("reviews", body)
    assert response.status_code == status
    assert cause in response.json["error"]["message"]


def test_a_request_past_the_limit_is_refused(api):
    assert api("reviews", " " * (limits.REQUEST_BYTES + 1)).json["error"]["code"] == "too_large"


def test_the_document_list_filters(site, visitor):
    person = visitor("annotator")
    project = make_project(
        site,
        [*plain_texts(4), *plain_texts(1, held_out=True), *plain_texts(1, pattern="100% sure (Москва) {}")],
    )
    done, skipped, flagged, queued, held_out, percent = (each.id for each in stored_documents(site, project))
    review(site, project, person.user, done, [ADA])
    review(site, project, person.user, skipped, status="skipped")
    review(site, project, make_user(site), flagged, status="flagged")

    def listed(**query):
        page = person.get(f"/projects/{project.name}", query_string=query).text
        return set(map(int, re.findall(r'data-document="(\d+)"', page)))

    assert listed() == {skipped, queued, percent}
    assert listed(show="done") == listed(show="mine") == listed(show="all", label="PER") == {done}
    assert [listed(show=show) for show in ("skipped", "flagged", "held-out")] == [
        {skipped},
        {flagged},
        {held_out},
    ]
    assert listed(search="%") == listed(search="SURE") == listed(search="(мОСКВА)") == {percent}
    assert listed(search="\0") == listed(search="é\0\\[") == listed(page=2) == set()


def test_users_text_stays_text_on_every_page(site, visitor):
    admin = visitor("admin")
    record = {"id": SCRIPT, "text": SCRIPT, "spans": [span(0, 8, SCRIPT)]}
    project = make_project(site, [record])
    with site.database.write() as connection:
        projects.change(connection, project.id, guidelines=SCRIPT)
    for page in ("?show=all", "/labels", "/export", "/annotate"):
        response = admin.get(f"/projects/{project.name}{page}")
        assert "&lt;script&gt;" in response.text
        assert SCRIPT not in response.text
        assert "default-src 'self'" in response.headers["Content-Security-Policy"]


def test_an_upload_is_previewed_then_imported_and_then_deleted(site, visitor):
    admin = visitor("admin")
    page = admin.post("/projects", name="Zoë 笔记", labels="A, B").location
    content = io.BytesIO(b'{"text": "fine", "spans": []}\n{"text": [5]}\n')
    preview = admin.post(page, files=(content, "../bad.jsonl")).location
    run_waiting_jobs(site)
    assert "../bad.jsonl:2: " in admin.get(preview).text

    action = preview.replace("?job=", "/")
    for options, outcome in (({}, "Nothing was imported"), ({"skip_bad": "on"}, "Imported 1 document")):
        uploads.clear_old(site)
        admin.post(action, **{"import": ""}, **options)
        run_waiting_jobs(site)
        assert outcome in admin.get(page).text
    uploads.clear_old(site)
    assert not list(site.uploads_folder.iterdir())
    with admin.post(page.replace("/upload", "/export")) as download:
        assert json.loads(download.data)["text"] == "fine"
        assert download.headers["Content-Disposition"].endswith("Zo%C3%AB%20%E7%AC%94%E8%AE%B0.jsonl")


def test_the_labels_page_mends_an_export_that_a_later_label_stopped(site, visitor):
    admin = visitor("admin")
    base = f"/projects/{make_project(site, [{'text': 'Ada', 'spans': [ADA]}]).name}"
    admin.post(f"{base}/labels", name="ORG", earlier="unknown")
    assert "Unknown in 1 document" in admin.get(f"{base}/labels").text
    assert admin.post(f"{base}/export").status_code == 409
    admin.post(f"{base}/labels", name="ORG", earlier="absent")
    with admin.post(f"{base}/export") as download:
        assert json.loads(download.data)["spans"] == [ADA]


def test_the_web_process_never_loads_torch():
    check = (
        "import sys, spanloop.server.listening, spanloop.cli.serve, "
        "spanloop.worker.supervisor, spanloop.worker.presence; sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
