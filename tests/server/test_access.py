import re

import pytest
from sqlalchemy import select

from spanloop import accounts
from spanloop.server.app import create_app
from spanloop.store import credentials, tables
from tests.projects import ask, make_user

PASSWORD = "a long enough password"


def signed_in(visitor):
    return visitor.get("/api/session").status_code == 200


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


def bearer(site, user, name=""):
    return {"Authorization": f"Bearer {ask(site, credentials.issue, user, 'api', name)}"}


def test_nothing_from_before_a_deactivation_works_after_it(site, visitor):
    admin, person, program = visitor("admin"), visitor("annotator"), visitor()
    token, link = bearer(site, person.user), ask(site, accounts.sign_in_link, person.user, "")
    for active in ("no", "yes"):
        assert admin.post("/people/change", name=person.user.name, active=active).status_code == 303
        assert not signed_in(person)
        assert program.get("/api/session", headers=token).status_code == 401
    assert program.post(link).status_code == 401


def test_a_reset_ends_the_old_password_and_its_sign_ins_and_gives_a_link(visitor):
    admin, person = visitor("admin"), visitor("annotator")
    person.post("/account/password", password=PASSWORD)
    link = re.search(r'/sign-in/sl_[^"]+', admin.post("/people", name=person.user.name, reset="yes").text)[0]
    assert not signed_in(person)
    assert person.post("/sign-in", name=person.user.name, password=PASSWORD).status_code == 401
    person.post(link)
    person.post("/account/password", password="another password")
    assert visitor().post("/sign-in", name=person.user.name, password="another password").status_code == 303


def test_a_token_is_revoked_alone_by_its_owner_and_with_the_rest_by_an_admin(site, visitor):
    admin, person, other, program = visitor("admin"), visitor("annotator"), visitor("annotator"), visitor()
    tokens = [bearer(site, person.user, name) for name in ("laptop", "nightly job")]

    def working():
        return [program.get("/api/session", headers=token).status_code == 200 for token in tokens]

    first, second = person.get("/api/tokens").json["tokens"]
    assert (first["name"], second["name"]) == ("laptop", "nightly job")
    assert other.post(f"/account/tokens/{first['id']}/revoke").status_code == 404
    assert working() == [True, True]
    person.post(f"/account/tokens/{first['id']}/revoke")
    assert working() == [False, True]
    admin.post("/people/revoke-tokens", name=person.user.name)
    assert working() == [False, False]
