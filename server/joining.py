"""Following an invitation."""

from flask import Blueprint, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from spanloop import accounts
from spanloop.store import invitations, projects, users

from .access import allow
from .account import SHORTEST_PASSWORD, hash_of_new_password
from .auth import start_session
from .context import reading, writing

blueprint = Blueprint("joining", __name__)


@blueprint.route("/join/<token>", methods=["GET", "POST"])
@allow("anyone")
def join(token: str) -> ResponseReturnValue:
    with reading() as connection:
        invitation = invitations.by_token(connection, token)
        name = projects.by_id(connection, invitation.project_id).name
    if request.method != "POST":
        return render_template("join.html", name=name, role=invitation.role, shortest=SHORTEST_PASSWORD)
    password_hash = None if g.user else hash_of_new_password()
    with writing() as connection:
        person = g.user or accounts.add_invited(connection, request.form.get("name", ""))
        accounts.accept(connection, invitation, person)
        if password_hash:
            users.change(connection, person.id, password_hash=password_hash)
            start_session(connection, person)
    return redirect(url_for("documents.annotate", project=name), 303)
