"""Getting people in and out: accounts, one-time links and invitations."""

from collections.abc import Iterable
from itertools import count

from sqlalchemy import Connection

from spanloop.errors import ConflictError
from spanloop.settings import DEFAULT_PORT, Settings
from spanloop.store import assignments, credentials, invitations, members, projects, site_values, users
from spanloop.store.invitations import Invitation
from spanloop.store.members import MemberRole
from spanloop.store.users import Role, User


def admin_without_password(connection: Connection) -> User | None:
    """The admin who needs a link because no admin has a password. On the first start, a new one."""
    admins = users.admins(connection)
    if admins:
        return None if any(admin.password_hash for admin in admins) else admins[0]
    names = (f"admin{number if number > 1 else ''}" for number in count(1))
    return users.create(connection, next(name for name in names if not users.find(connection, name)), "admin")


def site_url(connection: Connection, settings: Settings) -> str:
    """For a command, which has no request to tell it: the address at which `serve` last ran."""
    return settings.public_url or site_values.get(connection, "url") or f"http://127.0.0.1:{DEFAULT_PORT}"


def sign_in_link(connection: Connection, user: User, url: str) -> str:
    return f"{url.rstrip('/')}/sign-in/{credentials.issue(connection, user, 'link')}"


def reset_link(connection: Connection, user: User, url: str) -> str:
    """Whoever knew the old password is out at once."""
    users.change(connection, user.id, password_hash=None)
    credentials.revoke_all(connection, user.id, "session")
    return sign_in_link(connection, user, url)


def invitation_link(connection: Connection, project_id: int, role: MemberRole, url: str) -> str:
    return f"{url.rstrip('/')}/join/{invitations.issue(connection, project_id, role)}"


def add_person(connection: Connection, name: str, role: Role, project_names: Iterable[str]) -> User:
    chosen = [projects.by_name(connection, project_name) for project_name in project_names]
    person = users.create(connection, name, role)
    for project in chosen if role != "admin" else ():
        members.add(connection, project.id, person, None)
    return person


def add_invited(connection: Connection, name: str) -> User:
    if users.find(connection, name):
        raise ConflictError(
            f"Someone is already named {name!r}. Choose another name, or sign in if it is you."
        )
    return users.create(connection, name, "annotator")


def accept(connection: Connection, invitation: Invitation, user: User) -> None:
    """It is not spent on someone who gains nothing by it, such as the admin who tries the link."""
    for access in members.listing(connection, invitation.project_id):
        has_role = access.role == "admin" or (
            access.is_member and access.role in (invitation.role, "reviewer")
        )
        if access.user.id == user.id and has_role:
            return
    invitations.end(connection, invitation.project_id, invitation.id)
    members.add(connection, invitation.project_id, user, invitation.role)


def change_person(connection: Connection, user: User, role: Role | None, active: bool | None) -> None:
    if role:
        users.change(connection, user.id, role=role)
    if active is not None:
        set_active(connection, user, active)


def set_active(connection: Connection, user: User, active: bool) -> None:
    """Nothing that was issued before a deactivation works again after it."""
    users.change(connection, user.id, active=active)
    if not (active and user.active):
        credentials.revoke_all(connection, user.id, "session", "link", "api")
        assignments.take_back(connection, user.id)
