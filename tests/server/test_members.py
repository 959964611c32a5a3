import re

import pytest
from alembic import command
from click.testing import CliRunner
from sqlalchemy import text

from spanloop.cli import main
from spanloop.settings import Settings
from spanloop.site import open_site
from spanloop.store import credentials, members, projects, schema, users
from spanloop.store.database import Database
from tests.projects import ask, make_project, make_user, plain_texts, review, stored_documents

PASSWORD = "a long enough password"


def role_in(site, project_name, person):
    return ask(site, members.enter, "api", ask(site, credentials.issue, person, "api"), project_name)[1].role


def seen(person):
    return [project["name"] for project in person.get("/api/projects").json["items"]]


def invitation(admin, project, role="annotator"):
    return re.search(r'/join/sl_[^"]+', admin.post(f"/projects/{project.name}/team", role=role).text)[0]


def test_naming_a_member_closes_the_project_and_keeps_them_to_their_own(site, visitor):
    first, second = make_project(site, plain_texts(1)), make_project(site)
    admin, chosen, working, idle = (visitor(role) for role in ["admin", *["annotator"] * 3])
    review(site, first, working.user, stored_documents(site, first)[0].id)
    both = [first.name, second.name]
    assert seen(chosen) == seen(idle) == both
    admin.post(f"/projects/{first.name}/team/members", name=chosen.user.name, role="reviewer")
    assert [seen(each) for each in (admin, chosen, working, idle)] == [
        both,
        [first.name],
        both,
        [second.name],
    ]
    admin.post(f"/projects/{first.name}/team/members/remove", name=chosen.user.name)
    admin.post(f"/projects/{second.name}/team/members/remove", name=working.user.name)
    assert [seen(each) for each in (chosen, working, idle)] == [[], [first.name], []]


def test_an_invitation_makes_an_account_that_sees_one_project_and_works_once(site, visitor):
    project, _ = make_project(site), make_project(site)
    admin, guest = visitor("admin"), visitor()
    link = invitation(admin, project, "reviewer")
    assert admin.post(link).status_code == 303
    assert guest.post(link, name="Noor", password="short").status_code == 400
    assert guest.post(link, name=admin.user.name.upper(), password=PASSWORD).status_code == 409
    assert project.name in guest.get(link).text
    assert guest.post(link, name="Noor", password=PASSWORD).status_code == 303
    assert seen(guest) == [project.name]
    assert guest.get(f"/projects/{project.name}/review").status_code == 200
    assert guest.get("/api/session").json["user"]["role"] == "annotator"
    assert visitor().post("/sign-in", name="noor", password=PASSWORD).status_code == 303
    assert visitor().post(link, name="Late", password=PASSWORD).status_code == 404


def test_an_invitation_serves_a_known_person_unless_it_is_withdrawn(site, visitor):
    project, admin, person = make_project(site), visitor("admin"), visitor("annotator")
    admin.post(f"/projects/{project.name}/team/close")
    withdrawn, kept = invitation(admin, project), invitation(admin, project)
    first, _ = admin.get(f"/api/projects/{project.name}/team").json["invitations"]
    admin.post(f"/projects/{project.name}/team/invitations/{first['id']}/withdraw")
    assert (person.post(withdrawn).status_code, seen(person)) == (404, [])
    assert (person.post(kept).status_code, seen(person)) == (303, [project.name])


def test_a_member_without_a_role_of_their_own_follows_their_account(site):
    project, person = make_project(site), make_user(site, "reviewer")
    ask(site, members.add, project.id, person, None)
    assert role_in(site, project.name, person) == "reviewer"
    with site.database.write() as connection:
        users.change(connection, person.id, role="annotator")
    assert role_in(site, project.name, person) == "annotator"


def test_after_an_upgrade_people_keep_their_projects_even_once_those_are_closed(tmp_path, database_url):
    url = database_url or f"sqlite:///{tmp_path}/old.db"
    old = Database(url)
    with old.write() as connection:
        command.upgrade(schema.alembic_config(connection), "0001")
        person = (
            "users (name, folded_name, role, active, created_at) VALUES ('Rae', 'rae', 'reviewer', true, 0)"
        )
        project = (
            "projects (name, guidelines, generation, data_version, data_epoch, attempted_version, "
            "attempted_at, created_at) VALUES ('old', '', 0, 0, 0, 0, 0, 0)"
        )
        for row in (person, project):
            connection.execute(text(f"INSERT INTO {row}"))
    old.close()
    site = open_site(Settings(home=tmp_path, database_url=url))
    ask(site, members.add, ask(site, projects.by_name, "old").id, make_user(site), None)
    assert role_in(site, "old", ask(site, users.by_name, "rae")) == "reviewer"
    site.database.close()


@pytest.mark.parametrize("database_url", [None])
def test_the_commands_choose_members(site):
    def spanloop(*arguments):
        ran = CliRunner(env={"SPANLOOP_HOME": str(site.settings.home)}).invoke(main, arguments)
        assert ran.exit_code == 0, ran.output
        return ran.stdout

    first, second = make_project(site), make_project(site)
    assert "/sign-in/" in spanloop("user", "add", "Ann", "--project", first.name)
    spanloop("user", "add", "Bo")
    assert spanloop("member", "list", second.name) == "Bo\tannotator\twhile it is open\n"
    listed = spanloop("member", "add", first.name, "bo", "--role", "reviewer")
    assert listed == "Ann\tannotator\tmember\nBo\treviewer\tmember\n"
    spanloop("token", "Bo", "--for", "a script")
    assert spanloop("user", "revoke", "Bo") == "Revoked 1 token.\n"
    spanloop("user", "deactivate", "Bo")
    assert spanloop("member", "remove", first.name, "Ann") == "Bo\treviewer\tdeactivated\n"
    assert "/join/" in spanloop("member", "invite", first.name)
