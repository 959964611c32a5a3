"""A project's members and invitations, and how its work is shared out."""

from typing import Literal

from pydantic import BaseModel, Field

from spanloop import accounts, sharing
from spanloop.curating.operation import Outcome
from spanloop.curating.queueing import Assign, StartCheck, TakeBack
from spanloop.sharing import Overlap
from spanloop.store import (
    assignments,
    checks,
    invitations,
    labels,
    members,
    projects,
    totals,
    users,
)
from spanloop.store.members import MemberRole
from spanloop.store.users import Role

from .. import outcomes
from ..context import current_project, current_site, current_user, public_url, reading, writing
from ..parsing import Filtering
from .people import Link
from .routing import endpoint


class Member(BaseModel):
    id: int
    name: str
    role: Role
    active: bool
    member: bool = Field(description="False for admins, and for those whom an open project lets in.")
    assigned: int


class Invitation(BaseModel):
    id: int
    role: MemberRole
    expires_at: float


class Team(BaseModel):
    open: bool = Field(description="True until its members have been chosen.")
    people: list[Member]
    invitations: list[Invitation]
    overlap: Overlap
    waiting: int = Field(description="Documents that have some of their reviews, and wait for the rest.")


def _team() -> Team:
    with reading() as connection:
        project = projects.by_id(connection, current_project().id)
        return Team(
            open=project.is_open,
            people=[
                Member(
                    id=user.id,
                    name=user.name,
                    role=role,
                    active=user.active,
                    member=is_member,
                    assigned=assignments.count(connection, project.id, user.id),
                )
                for user, role, is_member in members.listing(connection, project.id)
            ],
            invitations=[
                Invitation.model_validate(each._asdict())
                for each in invitations.unused(connection, project.id)
            ],
            overlap=Overlap(percent=round(100 * project.overlap_share, 10), people=project.overlap_people),
            waiting=totals.of_project(connection, project.id).waiting,
        )


@endpoint("GET", "/projects/<project>/team", "admin", Team)
def get_team() -> Team:
    """Everyone who can see the project, its unused invitations, and its overlap."""
    return _team()


class TeamChange(BaseModel, strict=True, extra="forbid"):
    open: Literal[False] | None = None
    overlap: Overlap | None = None


@endpoint("PATCH", "/projects/<project>/team", "admin", Team)
def change_team(body: TeamChange) -> Team:
    """Set the overlap, or close the project to all but its members."""
    with writing() as connection:
        if body.open is False:
            members.close(connection, current_project().id)
        if body.overlap:
            sharing.set_overlap(connection, current_project().id, body.overlap)
    return _team()


class NewMember(BaseModel, strict=True, extra="forbid"):
    name: str
    role: MemberRole | None = Field(None, description="By default, that of their account.")


@endpoint("POST", "/projects/<project>/members", "admin", Team)
def add_member(body: NewMember) -> Team:
    """Add a person to the project, or change their role in it. This closes the project to others."""
    with writing() as connection:
        members.add(connection, current_project().id, users.by_name(connection, body.name), body.role)
    return _team()


@endpoint("DELETE", "/projects/<project>/members/<id:person>", "admin", Team)
def remove_member(person: int) -> Team:
    """Take a person out of the project. Their reviews stay."""
    with writing() as connection:
        members.remove(connection, current_project().id, users.by_id(connection, person))
    return _team()


class NewInvitation(BaseModel, strict=True, extra="forbid"):
    role: MemberRole = "annotator"


@endpoint("POST", "/projects/<project>/invitations", "admin", Link, status=201)
def invite(body: NewInvitation) -> Link:
    """Make a link with which one person joins the project."""
    with writing() as connection:
        return Link(link=accounts.invitation_link(connection, current_project().id, body.role, public_url()))


@endpoint("DELETE", "/projects/<project>/invitations/<id:invitation>", "admin", None)
def withdraw_invitation(invitation: int) -> None:
    """Withdraw an invitation."""
    with writing() as connection:
        invitations.end(connection, current_project().id, invitation)


@endpoint("POST", "/projects/<project>/end-waiting", "admin", Outcome)
def end_waiting() -> Outcome:
    """Let the documents that wait for another reader count with the reviews that they have."""
    return Outcome(message=sharing.end_waiting(current_site().database, current_project().id))


class Assignment(Filtering, extra="forbid"):
    assignee: str


@endpoint("POST", "/projects/<project>/assignments", "admin", Outcome)
def assign(body: Assignment) -> Outcome:
    """Keep the queued documents that match a filter for one person."""
    return outcomes.start(Assign(user_id=current_user().id, wanted=body.wanted(), assignee=body.assignee))


@endpoint("DELETE", "/projects/<project>/assignments/<id:person>", "admin", Outcome)
def take_back(person: int) -> Outcome:
    """Put a person's assigned documents back in the shared queue."""
    return outcomes.start(TakeBack(assignee_id=person))


class Checks(BaseModel):
    left: dict[str, int] = Field(description="For each label that is being checked, the documents to go.")


@endpoint("GET", "/projects/<project>/checks", "annotator", Checks)
def list_checks() -> Checks:
    """How many reviewed documents are queued to be read for a new label."""
    with reading() as connection:
        return Checks(left=checks.count(connection, labels.load(connection, current_project().id)))


class Check(BaseModel, extra="forbid"):
    label: str


@endpoint("POST", "/projects/<project>/checks", "admin", Outcome)
def start_check(body: Check) -> Outcome:
    """Queue the documents that were reviewed without a label, to be read for just that one."""
    return outcomes.start(StartCheck(label=body.label))


@endpoint("POST", "/projects/<project>/checks/stop", "admin", Outcome)
def stop_check(body: Check) -> Outcome:
    """Take a label's checks out of the queue."""
    with writing() as connection:
        return Outcome(message=sharing.stop_check(connection, current_project().id, body.label))
