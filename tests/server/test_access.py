import re

import pytest
from flask import url_for
from sqlalchemy import select

from spanloop import accounts
from spanloop.server.access import RULES
from spanloop.server.app import create_app
from spanloop.store import credentials, tables
from spanloop.store.users import ROLES
from tests.projects import make_project, make_user

PASSWORD = "a long enough password"
OPEN_TO_ANYONE = {"static", "auth.health", "auth.sign_in", "auth.follow_link"}


def every_route(app, project):
    values = {"project": project.name, "document": 1, "number": 1, "job": 1}
    for rule in app.url_map.iter_rules():
        if rule.endpoint not in OPEN_TO_ANYONE:
            with app.test_request_context():
                path = url_for(rule.endpoint, **{name: values[name] for name in rule.arguments})
            for method in rule.methods - {"HEAD", "OPTIONS"}:
                yield method, path, RULES[app.view_functions[rule.endpoint]]


def signed_in(visitor):
    return visitor.get("/api/session").status_code == 200


def test_nothing_answers_a_stranger(site, app, visitor):
    stranger = visitor()
    for method, path, _ in [*every_route(app, make_project(site)), ("GET", "/projects/unknown", None)]:
        response = stranger.client.open(path, method=method, headers={"X-CSRF-Token": stranger.csrf_token})
        if path.startswith("/api/"):
            assert (response.status_code, response.json["error"]["code"]) == (401, "unauthorized"), path
        else:
            assert (response.status_code, response.location[:8]) == (303, "/sign-in"), path
    assert stranger.get("/healthz").json == {"status": "ok"}


@pytest.mark.parametrize("role", ROLES)
def test_every_route_keeps_to_its_role_and_refuses_a_forged_post(site, app, visitor, role):
    person = visitor(role)
    for method, path, needed in every_route(app, make_project(site, ["some text"])):
        if method != "GET":
            assert person.client.open(path, method=method).status_code == 403, path
        if path != "/sign-out":
            with person.client.open(
                path, method=method, headers={"X-CSRF-Token": person.csrf_token}
            ) as response:
                assert (response.status_code == 403) == (ROLES.index(role) < ROLES.index(needed)), path
                assert response.status_code < 500, path


def test_only_admins_change_anything_but_their_own_work_and_account(site, app):
    posts = {
        path
        for method, path, needed in every_route(app, make_project(site))
        if method != "GET" and needed != "admin"
    }
    assert {path.rpartition("/")[2] for path in posts} == {
        *["next", "open", "reviews", "leases", "try", "predict"],
        *["sign-out", "account", "password", "revoke-tokens"],
    }


def test_a_link_works_once_and_a_preview_does_not_spend_it(site, visitor):
    user = make_user(site)
    with site.database.write() as connection:
        link = accounts.sign_in_link(connection, user, "")
    previewer, person, late = visitor(), visitor(), visitor()
    previewer.get(link)
    person.get(link, headers={"Sec-Fetch-User": "?1"})
    assert "used or expired" in late.post(link).text
    assert [signed_in(each) for each in (previewer, person, late)] == [False, True, False]


def test_a_token_works_only_for_its_own_purpose_and_only_hashes_are_stored(site, visitor):
    person = visitor("admin")
    person.post("/account/password", password=PASSWORD)
    token = re.search(r'value="(sl_[^"]+)"', person.post("/account").text)[1]
    program, bearer = visitor(), {"Authorization": f"Bearer {token}"}
    assert program.get("/api/session", headers=bearer).json["user"]["name"] == person.user.name
    assert program.get("/people", headers=bearer).status_code == 303
    assert program.post(f"/sign-in/{token}").status_code == 401
    with site.database.read() as connection:
        stored = str([connection.execute(select(table)).all() for table in (tables.users, tables.tokens)])
    assert token not in stored
    assert PASSWORD not in stored
    person.post("/account/revoke-tokens")
    assert program.get("/api/session", headers=bearer).status_code == 401


def test_sign_in_is_rate_limited_even_with_the_right_password(visitor):
    person = visitor("annotator")
    person.post("/account/password", password=PASSWORD)
    guesser = visitor()
    statuses = [
        guesser.post("/sign-in", name=person.user.name, password=f"guess {n}").status_code for n in range(11)
    ]
    assert statuses == [401] * credentials.ATTEMPTS_PER_NAME + [429]
    assert guesser.post("/sign-in", name=person.user.name.upper(), password=PASSWORD).status_code == 429


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [("/account", "/account"), ("//example.org", "/"), ("/%5Cexample.org", "/"), ("/%09/example.org", "/")],
)
def test_sign_in_returns_only_to_this_site(visitor, wanted, reached):
    person = visitor("annotator")
    person.post("/account/password", password=PASSWORD)
    assert (
        visitor().post(f"/sign-in?next={wanted}", name=person.user.name, password=PASSWORD).location
        == reached
    )


def test_a_new_password_needs_the_old_one_and_signs_other_browsers_out(visitor):
    person, other_browser = visitor("annotator"), visitor()
    assert person.post("/account/password", password="short").status_code == 400
    person.post("/account/password", password=PASSWORD)
    other_browser.post("/sign-in", name=person.user.name, password=PASSWORD)
    assert person.post("/account/password", password="another password", current="wrong").status_code == 400
    assert signed_in(other_browser)
    person.post("/account/password", password="another password", current=PASSWORD)
    assert (signed_in(person), signed_in(other_browser)) == (True, False)


def test_a_copied_cookie_dies_with_signing_out_but_a_cookie_survives_a_restart(site, visitor):
    person = visitor("annotator")
    restarted = create_app(site).test_client()
    restarted.set_cookie("spanloop", person.client.get_cookie("spanloop").value)
    assert signed_in(restarted)
    person.post("/sign-out")
    assert not signed_in(restarted)


def test_deactivation_is_immediate_and_the_last_admin_stays(visitor):
    admin, person = visitor("admin"), visitor("annotator")
    admin.post("/people/change", name=person.user.name, active="no")
    assert not signed_in(person)
    assert admin.post("/people/change", name=admin.user.name, role="annotator").status_code == 409
    assert admin.get("/people").status_code == 200
