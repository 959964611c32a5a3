"""The People page."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import BaseModel

from spanloop import accounts
from spanloop.store import credentials, members, projects, users
from spanloop.store.users import ROLES, Role

from .access import allow
from .context import public_url, reading, writing
from .parsing import from_fields

blueprint = Blueprint("people", __name__, url_prefix="/people")


class _Form(BaseModel):
    name: str = ""
    role: Role | None = None
    active: bool | None = None
    project: list[str] = []
    reset: bool = False


@blueprint.get("")
@allow("admin")
def show(invited: str | None = None, link: str | None = None) -> ResponseReturnValue:
    with reading() as connection:
        people = [
            (person, members.projects_of(connection, person), credentials.api_tokens(connection, person.id))
            for person in users.listing(connection)
        ]
        names = [project.name for project in projects.listing(connection)]
    return render_template(
        "people.html",
        people=people,
        project_names=names,
        roles=ROLES,
        invited=invited,
        link=link,
        days=credentials.LINK_DAYS,
    )


@blueprint.post("")
@allow("admin")
def invite() -> ResponseReturnValue:
    """With a role, a new person; without, a new link for a known one."""
    form = from_fields(_Form, request.form)
    with writing() as connection:
        person = (
            accounts.add_person(connection, form.name, form.role, form.project)
            if form.role
            else users.by_name(connection, form.name)
        )
        link = (accounts.reset_link if form.reset else accounts.sign_in_link)(
            connection, person, public_url()
        )
    return show(person.name, link)


@blueprint.post("/change")
@allow("admin")
def change() -> ResponseReturnValue:
    form = from_fields(_Form, request.form)
    with writing() as connection:
        person = users.by_name(connection, form.name)
        accounts.change_person(connection, person, form.role, form.active)
    flash(f"Saved the change to {person.name}.", "success")
    return redirect(url_for(".show"), 303)


@blueprint.post("/revoke-tokens")
@allow("admin")
def revoke_tokens() -> ResponseReturnValue:
    with writing() as connection:
        person = users.by_name(connection, request.form.get("name", ""))
        credentials.revoke_all(connection, person.id, "api")
    flash(f"The API tokens of {person.name} are revoked.", "success")
    return redirect(url_for(".show"), 303)
