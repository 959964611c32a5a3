"""Signing in and out."""

from functools import cache

from flask import Blueprint, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection
from werkzeug.security import check_password_hash, generate_password_hash

from spanloop.store import credentials, users
from spanloop.store.users import User

from .access import allow
from .context import reading, writing
from .errors import is_local_path

blueprint = Blueprint("auth", __name__)

TOO_MANY_ATTEMPTS = (
    f"Too many attempts. Wait {credentials.ATTEMPT_WINDOW_SECONDS // 60} minutes, "
    "or ask an admin for a sign-in link."
)


@blueprint.get("/healthz")
@allow("anyone")
def health() -> ResponseReturnValue:
    return {"status": "ok"}  # the gate has already reached the database


@blueprint.route("/sign-in", methods=["GET", "POST"])
@allow("anyone")
def sign_in() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("sign_in.html", problem=None, name="")
    name = request.form.get("name", "")
    matches = password_matches(name, request.form.get("password", ""))
    if matches is None:
        return render_template("sign_in.html", problem=TOO_MANY_ATTEMPTS, name=name), 429
    if not matches:
        return render_template("sign_in.html", problem="The name or the password is wrong.", name=name), 401
    with writing() as connection:
        start_session(connection, users.by_name(connection, name))
    wanted = request.args.get("next", "")
    return redirect(wanted if is_local_path(wanted) else url_for("projects.index"), 303)


@blueprint.route("/sign-in/<token>", methods=["GET", "POST"])
@allow("anyone")
def follow_link(token: str) -> ResponseReturnValue:
    # Chat and mail programs fetch links to preview them. Only a person's own visit may spend one.
    opened_by_person = request.headers.get("Sec-Fetch-User") == "?1" and "Sec-Purpose" not in request.headers
    spending = request.method == "POST" or opened_by_person
    with writing() as connection:
        user = (credentials.spend if spending else credentials.owner)(connection, "link", token)
        if user and spending:
            credentials.forgive_attempts(connection, user.name)
            start_session(connection, user)
            session["may_reset_password"] = True
    if user and not spending:
        return render_template("follow_link.html", name=user.name)
    if user or g.user:
        return redirect(url_for("projects.index"), 303)
    problem = "This link is used or expired. Ask an admin for another, or run `spanloop user link NAME`."
    return render_template("sign_in.html", problem=problem, name=""), 401


@blueprint.post("/sign-out")
@allow("annotator")
def sign_out() -> ResponseReturnValue:
    with writing() as connection:
        credentials.spend(connection, "session", session["token"])
    session.clear()
    return redirect(url_for("auth.sign_in"), 303)


def start_session(connection: Connection, user: User) -> None:
    session.clear()
    session.permanent = True
    session["token"] = credentials.issue(connection, user, "session")


def password_matches(name: str, password: str) -> bool | None:
    """None once there have been too many attempts."""
    with writing() as connection:
        if not credentials.admit_attempt(connection, name, request.remote_addr or ""):
            return None
    with reading() as connection:
        user = users.find(connection, name)
    stored = user.password_hash if user and user.active else None
    # An unknown name costs as long as a wrong password, so timing doesn't tell who has an account.
    if not check_password_hash(stored or _decoy_hash(), password) or not stored:
        return False
    with writing() as connection:
        credentials.forgive_attempts(connection, name)
    return True


@cache
def _decoy_hash() -> str:
    return generate_password_hash("")
