"""A person's own password and API tokens."""

from flask import Blueprint, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from werkzeug.security import generate_password_hash

from spanloop.errors import InputError
from spanloop.store import credentials, users

from .access import allow
from .auth import TOO_MANY_ATTEMPTS, password_matches, start_session
from .context import current_user, reading, writing

blueprint = Blueprint("account", __name__, url_prefix="/account")

SHORTEST_PASSWORD = 10


def _needs_current_password() -> bool:
    return bool(current_user().password_hash) and not session.get("may_reset_password")


def hash_of_new_password() -> str:
    password = request.form.get("password", "")
    if len(password) < SHORTEST_PASSWORD:
        raise InputError(f"A password needs at least {SHORTEST_PASSWORD} characters.")
    return generate_password_hash(password)


@blueprint.get("")
@allow("annotator")
def show(new_token: str | None = None) -> ResponseReturnValue:
    with reading() as connection:
        tokens = credentials.api_tokens(connection, current_user().id)
    return render_template(
        "account.html",
        needs_current=_needs_current_password(),
        shortest=SHORTEST_PASSWORD,
        tokens=tokens,
        new_token=new_token,
    )


@blueprint.post("/password")
@allow("annotator")
def set_password() -> ResponseReturnValue:
    user, password_hash = current_user(), hash_of_new_password()
    if _needs_current_password() and not (
        matches := password_matches(user.name, request.form.get("current", ""))
    ):
        raise InputError(TOO_MANY_ATTEMPTS if matches is None else "The current password is wrong.")
    with writing() as connection:
        users.change(connection, user.id, password_hash=password_hash)
        credentials.revoke_all(connection, user.id, "session", "link")
        start_session(connection, user)
    flash("Your password is set, and your other browsers are signed out.", "success")
    return redirect(url_for(".show"), 303)


@blueprint.post("")
@allow("annotator")
def make_token() -> ResponseReturnValue:
    with writing() as connection:
        token = credentials.issue(connection, current_user(), "api", request.form.get("name", ""))
    return show(token)


@blueprint.post("/tokens/<id:token>/revoke")
@allow("annotator")
def revoke_token(token: int) -> ResponseReturnValue:
    with writing() as connection:
        credentials.revoke_one(connection, current_user().id, token)
    flash("The token is revoked.", "success")
    return redirect(url_for(".show"), 303)


@blueprint.post("/revoke-tokens")
@allow("annotator")
def revoke_tokens() -> ResponseReturnValue:
    with writing() as connection:
        credentials.revoke_all(connection, current_user().id, "api")
    flash("Your API tokens are revoked.", "success")
    return redirect(url_for(".show"), 303)
