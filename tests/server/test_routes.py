"""Every route in the application's own table, with every kind of visitor. A new route is walked unasked."""

import io
import re
import zipfile
from typing import NamedTuple

import pytest

from spanloop import sharing
from spanloop.server.access import RULES
from spanloop.store import invitations, jobs, members, projects
from spanloop.store.users import ROLES
from tests.projects import ask, make_project, make_user, plain_texts, review, span, stored_documents

SECRET = "zanzibar"
OPEN_TO_ANYONE = {"static", "auth.health", "auth.sign_in", "auth.follow_link", "joining.join"}
# The gate can't tell which project such a route touches, so each must keep to the visitor's own by itself.
OUTSIDE_PROJECTS = {
    *["projects.index", "api.list_projects", "api.openapi", "api.whoami", "auth.sign_out"],
    *["account.show", "account.set_password", "account.make_token", "account.revoke_token"],
    *["account.revoke_tokens", "api.list_tokens", "api.revoke_token"],
}
# What someone below admin may post to in a project. Whoever lowers a rule must say so here too.
POSTED_BY = {
    "annotator": {
        *["history.restore", "api.restore_revision"],
        *["api.predict_file", "api.tried_page_image", "api.next_fields", "api.confirm_fields"],
        *["api.next_task", "api.open_document", "api.add_review", "api.renew_leases", "api.predict"],
    },
    "reviewer": {
        *["adjudication.rule", "api.settle_document", "search.label_hits", "api.label_hits"],
        *["changes.undo", "api.undo_change", "mistakes.check", "api.look_for_mistakes", "api.decide_mistake"],
    },
}


class Route(NamedTuple):
    method: str
    pattern: str
    endpoint: str
    needs: str | None

    @property
    def in_project(self):
        return "<project>" in self.pattern

    def ask(self, person, /, query="", *, forged=False, **values):
        path = re.sub(r"<(?:\w+:)?(\w+)>", lambda match: str(values.get(match[1], 1)), self.pattern)
        headers = {} if forged or self.method == "GET" else {"X-CSRF-Token": person.csrf_token}
        return person.client.open(path + query, method=self.method, headers=headers, buffered=True)


def routes_of(app):
    found = [
        Route(method, rule.rule, rule.endpoint, RULES.get(app.view_functions[rule.endpoint]))
        for rule in app.url_map.iter_rules()
        if rule.endpoint not in OPEN_TO_ANYONE
        for method in rule.methods - {"HEAD", "OPTIONS"}
    ]
    return sorted(found, key=lambda route: (route.endpoint == "auth.sign_out", route.method != "GET"))


def without_rule(app):
    return [route.endpoint for route in routes_of(app) if route.needs not in ROLES]


def member(site, visitor, project, role, account="annotator"):
    person = visitor("admin" if role == "admin" else account)
    if role != "admin":
        ask(site, members.add, project.id, person.user, role)
    return person


@pytest.fixture
def database_url():
    """The gate asks both databases the same, and test_members.py runs that on both."""
    return


@pytest.fixture
def secret(site):
    """A closed project, with the word in its name, text, labels, reviews, job and member."""
    record = {"id": SECRET, "text": f"Ada went to {SECRET}", "meta": {"place": SECRET}}
    project = make_project(site, [record], [SECRET])
    insider = make_user(site)
    with site.database.write() as connection:
        projects.change(connection, project.id, name=SECRET, guidelines=SECRET)
        members.add(connection, project.id, insider, None)
        invitations.issue(connection, project.id, "annotator")
        job = jobs.enqueue(connection, project.id, "predict", {"texts": [SECRET]})
    document = stored_documents(site, project)[0].id
    review(site, project, insider, document, [span(12, 20, SECRET)], comment=SECRET)
    return {"document": document, "job": job, "insider": insider.name}


def test_every_route_has_a_rule_and_one_without_is_noticed_and_closed(app, visitor):
    assert without_rule(app) == []
    app.add_url_rule("/forgotten", "forgotten", lambda: "open")
    assert without_rule(app) == ["forgotten"]
    assert visitor("admin").get("/forgotten").status_code == 403


def test_the_rules_below_admin_are_the_ones_meant(app):
    routes = routes_of(app)
    assert {
        each.endpoint for each in routes if not each.in_project and each.needs != "admin"
    } == OUTSIDE_PROJECTS
    posts = [each for each in routes if each.in_project and each.method != "GET" and each.needs != "admin"]
    assert [each for each in posts if each.endpoint not in POSTED_BY[each.needs]] == []


def test_nothing_answers_a_stranger(app, visitor, secret):
    stranger = visitor()
    for route in [*routes_of(app), Route("GET", "/no-such-page", "", None)]:
        response = route.ask(stranger, project=SECRET, **secret)
        if route.pattern.startswith("/api/"):
            assert (response.status_code, response.json["error"]["code"]) == (401, "unauthorized"), route
        else:
            assert (response.status_code, response.location[:8]) == (303, "/sign-in"), route
    assert stranger.get("/healthz").json == {"status": "ok"}


@pytest.mark.parametrize(
    ("role", "account"), [("annotator", "reviewer"), ("reviewer", "annotator"), ("admin", "admin")]
)
def test_every_route_keeps_to_the_role_in_the_project_and_refuses_a_forged_post(
    site, app, visitor, role, account
):
    project = make_project(site, ["some text"])
    person = member(site, visitor, project, role, account)
    values = {"project": project.name, "person": make_user(site).id}
    for route in routes_of(app):
        assert person.get(f"/api/projects/{project.name}/labels").status_code == 200, route
        if route.method != "GET":
            assert route.ask(person, forged=True, **values).status_code == 403, route
        status = route.ask(person, **values).status_code
        held = role if route.in_project else account
        assert (status == 403) == (ROLES.index(held) < ROLES.index(route.needs)), route
        assert status < 500, route


def test_to_a_non_member_a_project_is_the_same_as_none(site, app, visitor, secret):
    outsider = visitor("reviewer")
    for route in routes_of(app):
        real = route.ask(outsider, project=SECRET, **secret)
        if route.in_project:
            made_up = route.ask(outsider, project="atlantis", **secret)
            pages = (
                re.sub(rf'{SECRET}|atlantis|(content|value)="[^"]*"', "", each.text)
                for each in (real, made_up)
            )
            assert (real.status_code, made_up.status_code) == (404, 404), route
            assert len(set(pages)) == 1, route
        else:
            assert SECRET not in real.text, route


def words_in(response):
    with response:
        if not zipfile.is_zipfile(file := io.BytesIO(response.data)):
            return response.text
    with zipfile.ZipFile(file) as archive:
        return b"".join(map(archive.read, archive.namelist())).decode()


@pytest.mark.parametrize("role", ["reviewer", "admin"])
def test_no_id_or_search_reaches_into_another_project(site, app, visitor, secret, role):
    project = make_project(site, ["some text"])
    person = member(site, visitor, project, role)
    hidden = [SECRET] if role == "admin" else [SECRET, secret["insider"]]
    for route in (each for each in routes_of(app) if each.in_project):
        queries = [f"?job={secret['job']}", "?show=all&search=Ada"] if route.method == "GET" else []
        for query in ["", *queries]:
            response = route.ask(person, query, project=project.name, **secret)
            words = words_in(response)
            assert not [word for word in hidden if re.search(rf"{word}\b", words)], (route, query)
            if re.search(r"<id:(?!person>)", route.pattern):
                assert response.status_code in (400, 403, 404), route


@pytest.mark.parametrize("role", ROLES)
def test_no_route_shows_a_colleagues_answer_before_all_are_in(site, app, visitor, role):
    project = make_project(site, plain_texts(1))
    person, colleague = member(site, visitor, project, role), make_user(site)
    ask(site, sharing.set_overlap, project.id, sharing.Overlap(percent=100))
    document = stored_documents(site, project)[0].id
    review(site, project, colleague, document, [span(12, 16, "LOC")], comment=SECRET)
    answer = re.compile(rf'{SECRET}|"labels?": ?\[?"LOC"|Oslo(</\w+>)*<small|"accepted": ?1')
    queries = [
        "",
        "?show=all",
        "?show=all&search=Oslo",
        "?text=Oslo",
        "?everything=true",
        "?per_annotator=true",
    ]

    def telling():
        return {
            route.endpoint
            for route in routes_of(app)
            if route.in_project and (route.method == "GET" or route.endpoint == "api.open_document")
            for query in queries
            if answer.search(route.ask(person, query, project=project.name, document=document).text)
        }

    def found_by_label():
        return "Oslo" in person.get(f"/projects/{project.name}?show=all&label=LOC").text

    assert (telling(), found_by_label()) == (set(), False)
    sharing.end_waiting(site.database, project.id)
    assert {"documents.show", "api.earlier_decisions"} <= telling()
    assert found_by_label()
