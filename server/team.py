"""The Team page, and the forms elsewhere that share out work."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import BaseModel

from spanloop import accounts, sharing
from spanloop.curating.operation import Operation
from spanloop.curating.queueing import Assign, StartCheck, TakeBack
from spanloop.store import assignments, credentials, invitations, members, totals, users
from spanloop.store.members import MEMBER_ROLES, MemberRole

from . import outcomes
from .access import allow
from .context import current_project, current_site, current_user, public_url, reading, writing
from .parsing import Filtering, from_fields

blueprint = Blueprint("team", __name__, url_prefix="/projects/<project>/team")


class _Member(BaseModel):
    name: str = ""
    role: MemberRole = "annotator"


@blueprint.get("")
@allow("admin")
def show(link: str | None = None) -> ResponseReturnValue:
    project = current_project()
    with reading() as connection:
        team = members.listing(connection, project.id)
        inside = {access.user.id for access in team if access.is_member or access.role == "admin"}
        return render_template(
            "team.html",
            team=[(access, assignments.count(connection, project.id, access.user.id)) for access in team],
            others=[each.name for each in users.listing(connection) if each.active and each.id not in inside],
            roles=MEMBER_ROLES,
            invitations=invitations.unused(connection, project.id),
            link=link,
            days=credentials.LINK_DAYS,
            waiting=totals.of_project(connection, project.id).waiting,
            most_readers=sharing.MOST_READERS,
        )


@blueprint.post("/members")
@allow("admin")
def add_member() -> ResponseReturnValue:
    form = from_fields(_Member, request.form)
    with writing() as connection:
        members.add(connection, current_project().id, users.by_name(connection, form.name), form.role)
    return _done(f"{form.name} is a member, as {form.role}.")


@blueprint.post("/members/remove")
@allow("admin")
def remove_member() -> ResponseReturnValue:
    with writing() as connection:
        members.remove(connection, current_project().id, users.by_name(connection, _name()))
    return _done(f"{_name()} is no longer in this project. Their reviews stay.")


@blueprint.post("/close")
@allow("admin")
def close() -> ResponseReturnValue:
    with writing() as connection:
        members.close(connection, current_project().id)
    return _done("Only members and admins can see this project now.")


@blueprint.post("")
@allow("admin")
def invite() -> ResponseReturnValue:
    role = from_fields(_Member, request.form).role
    with writing() as connection:
        link = accounts.invitation_link(connection, current_project().id, role, public_url())
    return show(link)


@blueprint.post("/invitations/<id:invitation>/withdraw")
@allow("admin")
def withdraw(invitation: int) -> ResponseReturnValue:
    with writing() as connection:
        invitations.end(connection, current_project().id, invitation)
    return _done("The invitation is withdrawn.")


@blueprint.post("/overlap")
@allow("admin")
def set_overlap() -> ResponseReturnValue:
    with writing() as connection:
        return _done(
            sharing.set_overlap(connection, current_project().id, from_fields(sharing.Overlap, request.form))
        )


@blueprint.post("/overlap/end-waiting")
@allow("admin")
def end_waiting() -> ResponseReturnValue:
    return _done(sharing.end_waiting(current_site().database, current_project().id))


@blueprint.post("/assignments")
@allow("admin")
def assign() -> ResponseReturnValue:
    wanted, name = from_fields(Filtering, request.form).wanted(), request.form.get("assignee", "")
    return _start(Assign(user_id=current_user().id, wanted=wanted, assignee=name))


@blueprint.post("/assignments/take-back")
@allow("admin")
def take_back() -> ResponseReturnValue:
    with reading() as connection:
        person = users.by_name(connection, _name())
    return _start(TakeBack(assignee_id=person.id))


@blueprint.post("/checks")
@allow("admin")
def start_check() -> ResponseReturnValue:
    return _start(StartCheck(label=_name()), "labels.show")


@blueprint.post("/checks/stop")
@allow("admin")
def stop_check() -> ResponseReturnValue:
    with writing() as connection:
        return _done(sharing.stop_check(connection, current_project().id, _name()), "labels.show")


def _name() -> str:
    return request.form.get("name", "")


def _start(operation: Operation, page: str = ".show") -> ResponseReturnValue:
    return outcomes.tell(outcomes.start(operation), url_for(page, project=current_project().name))


def _done(message: str, page: str = ".show") -> ResponseReturnValue:
    flash(message, "success")
    return redirect(url_for(page, project=current_project().name), 303)
