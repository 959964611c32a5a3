"""The People page."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from spanloop import accounts
from spanloop.errors import InputError
from spanloop.store import credentials, users
from spanloop.store.users import ROLES, Role

from .access import allow
from .context import current_site, reading, writing

blueprint = Blueprint("people", __name__, url_prefix="/people")


@blueprint.get("")
@allow("admin")
def show(invited: str | None = None, link: str | None = None) -> ResponseReturnValue:
    with reading() as connection:
        people = users.listing(connection)
    days = int(credentials.LIFETIME_SECONDS["link"] // 86_400)
    return render_template("people.html", people=people, roles=ROLES, invited=invited, link=link, days=days)


@blueprint.post("")
@allow("admin")
def invite() -> ResponseReturnValue:
    """With a role, a new person; without, a new link for a known one."""
    name = request.form.get("name", "")
    with writing() as connection:
        person = (
            users.create(connection, name, _role())
            if "role" in request.form
            else users.by_name(connection, name)
        )
        link = accounts.sign_in_link(
            connection, person, current_site().settings.public_url or request.host_url
        )
    return show(person.name, link)


@blueprint.post("/change")
@allow("admin")
def change() -> ResponseReturnValue:
    values = {"role": _role()} if "role" in request.form else {"active": request.form.get("active") == "yes"}
    with writing() as connection:
        person = users.by_name(connection, request.form.get("name", ""))
        users.change(connection, person.id, **values)
    flash(f"Saved the change to {person.name}.", "success")
    return redirect(url_for(".show"), 303)


def _role() -> Role:
    for role in ROLES:
        if role == request.form["role"]:
            return role
    raise InputError(f"The role must be one of: {', '.join(ROLES)}.")
