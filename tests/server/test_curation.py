"""The API and the forms around search, undoing and deleting. Their logic is tested in `tests/curating`."""

import pytest

from spanloop.fields import reviewing
from tests.curating.checking import ADA, OSLO, finals, ids_of
from tests.projects import ask, make_project, make_user, plain_texts, review

pytestmark = pytest.mark.parametrize("database_url", [None])


def caller(person, project):
    def call(method, path, body=None):
        url, headers = f"/api/projects/{project.name}{path}", {"X-CSRF-Token": person.csrf_token}
        return person.client.open(url, method=method, json=body, headers=headers)

    return call


def test_a_program_can_search_label_undo_and_restore(site, visitor):
    project, person = make_project(site, plain_texts(3)), make_user(site)
    admin, reviewer = (caller(visitor(role), project) for role in ("admin", "reviewer"))
    first, second, _ = ids_of(site, project)
    review(site, project, person, first, [ADA])
    review(site, project, person, first, [OSLO])

    found = reviewer("GET", "/search?search=osl*&limit=2").json
    assert ([each["hits"][0]["text"] for each in found["items"]], found["next_cursor"]) == (
        ["Oslo"] * 2,
        second,
    )
    assert reviewer("GET", "/search?search=slo").json["items"] == []
    assert len(reviewer("GET", "/documents?search=slo").json["items"]) == 3
    assert reviewer("POST", "/bulk-labels", {"label": "LOC", "query": {"serch": "Oslo"}}).status_code == 400
    change = reviewer("POST", "/bulk-labels", {"label": "LOC", "query": {"search": "Oslo"}}).json["change"]
    assert [state for state, _ in finals(site, project)] == ["done", "partial", "partial"]
    reviewer("POST", f"/changes/{change}/undo")

    aside = admin("POST", "/set-aside", {"person": person.name}).json["change"]
    assert reviewer("POST", f"/changes/{aside}/undo").status_code == 403
    assert [bool(each["undone_at"]) for each in reviewer("GET", "/changes").json["items"]] == [False, True]
    older, newer = reviewer("GET", f"/documents/{first}/history").json["revisions"]
    assert (newer["added"], newer["removed"], newer["withdrawn"]) == ([OSLO], [ADA], True)
    reviewer("POST", f"/documents/{first}/history/{older['review']}/restore")
    assert finals(site, project) == [("done", [(0, 3, "PER")]), ("unlabelled", []), ("unlabelled", [])]


def test_history_tells_who_confirmed_a_value(site, visitor):
    project = make_project(site, [{"text": "Ada went to Oslo", "fields": {"city": "Oslo"}}])
    [document], person = ids_of(site, project), make_user(site)
    ask(site, reviewing.confirm, project.id, document, "city", "Bergen", person.id)
    for role, values in (("reviewer", ["Bergen"]), ("annotator", [])):
        reader = visitor(role)
        confirmed = caller(reader, project)("GET", f"/documents/{document}/history").json["confirmed"]
        assert [each["value"] for each in confirmed] == values
        assert ("Bergen" in reader.get(f"/projects/{project.name}/documents/{document}").text) == bool(values)


def test_the_api_deletes_only_what_was_confirmed(site, visitor):
    project = make_project(site, [{"id": n, "text": text} for n, text in enumerate(plain_texts(3))])
    call = caller(visitor("admin"), project)
    for path in ("", "?confirm=yes", "/documents?id=1", "/documents?search=Oslo&confirm=1", "/imports/1"):
        refusal = call("DELETE", path)
        assert (refusal.status_code, refusal.json["error"]["message"][:12]) == (409, "This deletes"), path
    assert [call("DELETE", path).status_code for path in ("/documents?confirm=3", "/documents?id=9")] == [
        400,
        404,
    ]
    assert len(finals(site, project)) == 3

    assert call("DELETE", "/documents?id=1&confirm=1").json["message"] == "Deleted 1 document."
    assert call("DELETE", "/imports/1?confirm=2").status_code == 200
    assert finals(site, project) == []
    assert call("DELETE", f"?confirm={project.name}").status_code == 200
    assert call("GET", "").status_code == 404


def test_a_form_deletes_nothing_if_more_has_come_to_match(site, visitor):
    admin, project = visitor("admin"), make_project(site, plain_texts(2))
    path = f"/projects/{project.name}/delete"
    assert admin.post(f"{path}/documents?search=Oslo", confirm="1").status_code == 409
    assert admin.post(path, confirm="another name").status_code == 409
    assert len(finals(site, project)) == 2
