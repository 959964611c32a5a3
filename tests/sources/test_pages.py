"""The Sources page, its editor and its API."""

import io

import pytest

from tests.projects import make_project, plain_texts
from tests.sources.steps import add_source, reports, words, work


@pytest.fixture
def project(site):
    texts = plain_texts(3, pattern="<b>Ada</b> went to Oslo {}") + plain_texts(2, held_out=True)
    return make_project(site, texts)


def test_the_preview_shows_text_as_text_and_no_held_out_document(site, project, visitor):
    admin = visitor("admin")
    started = admin.post(f"/projects/{project.name}/sources/preview", kind="words", label="LOC", lines="oslo")
    assert admin.get(started.json["next"]).status_code == 202
    work(site)
    page = admin.get(started.json["next"]).text
    assert "It marks 3 spans in 3 of the 3 documents tried." in page
    assert "&lt;b&gt;Ada" in page
    assert reports(site, project) == []
    other = make_project(site, ["text"])
    assert admin.get(started.json["next"].replace(project.name, other.name)).status_code == 404


def test_a_long_list_survives_an_edit_of_its_name(site, project, visitor):
    admin, path = visitor("admin"), f"/projects/{project.name}/sources/edit"
    assert "list is empty" in admin.post(path, kind="words", label="LOC").json["problem"]
    listed = io.BytesIO("\n".join(f"oslo {number}" for number in range(6000)).encode())
    admin.post(path, kind="words", label="LOC", file=(listed, "places.txt"))
    work(site)
    path += f"?source={reports(site, project)[0].id}"
    assert "6,000 lines are too many to show" in admin.get(path).text
    admin.post(path, kind="words", label="LOC", name="places")
    (report,) = reports(site, project)
    assert (report.name, report.summary, report.documents_read) == ("places", "Word list of 6,000 phrases", 5)


def test_the_api_adds_reads_changes_and_removes_a_source(site, project, visitor):
    admin, path = visitor("admin"), f"/api/projects/{project.name}/sources"

    def call(method, tail="", body=None):
        return admin.client.open(
            path + tail, method=method, json=body, headers={"X-CSRF-Token": admin.csrf_token}
        )

    assert (
        call("POST", body={"definition": {"kind": "regex", "expression": "("}, "label": "A"}).status_code
        == 400
    )
    one = f"/{call('POST', body=words('LOC', 'oslo')).json['id']}"
    trial = call("POST", "/preview", words("PER", "ada")).json
    work(site)
    assert admin.get(f"/api/projects/{project.name}/jobs/{trial['id']}").json["result"]["spans"] == 3
    assert call("PUT", one, call("GET", one).json | {"label": "PER"}).json["marks"] == ["PER"]
    assert call("PATCH", one, {"teaches": False}).json["teaches"] is False
    assert [each["documents_read"] for each in call("GET").json["items"]] == [5]
    assert call("DELETE", one).status_code == 204
    assert (call("GET").json["items"], call("GET", one).status_code) == ([], 404)


def test_a_reviewer_sees_the_sources_but_can_load_nothing(site, project, visitor):
    add_source(site, project, words("LOC", "oslo", name="cities"))
    reviewer, path = visitor("reviewer"), f"/projects/{project.name}/sources"
    assert "cities" in reviewer.get(path).text
    for tail in ("/edit", "/preview"):
        assert reviewer.post(path + tail, kind="spacy", model="/any/folder").status_code == 403
