"""Who may work in which project, and in which role.

Admins may work in all. Anyone else needs to be a member, with one exception: a project whose members nobody
has chosen yet is open to the accounts whose projects nobody has chosen yet.
"""

from typing import Any, Literal, NamedTuple, get_args

from sqlalchemy import (
    ColumnElement,
    Connection,
    Exists,
    Select,
    and_,
    bindparam,
    case,
    delete,
    exists,
    func,
    or_,
    select,
)

from spanloop.errors import ConflictError
from spanloop.limits import plain_name
from spanloop.store import assignments
from spanloop.store import projects as project_rows
from spanloop.store import users as user_rows
from spanloop.store.credentials import VALID, Purpose, presented
from spanloop.store.database import upsert
from spanloop.store.field_tables import confirmations
from spanloop.store.projects import SELECT_PROJECT, Project
from spanloop.store.tables import documents, labels, projects, reviews, tokens, users
from spanloop.store.team_tables import members
from spanloop.store.users import SELECT_USER, Role, User

MemberRole = Literal["annotator", "reviewer"]
MEMBER_ROLES: tuple[MemberRole, ...] = get_args(MemberRole)


class Access(NamedTuple):
    user: User
    role: Role
    is_member: bool

    @property
    def reason(self) -> str:
        if not self.user.active:
            return "deactivated"
        return (
            "sees all projects"
            if self.role == "admin"
            else "member"
            if self.is_member
            else "while it is open"
        )


_IS_MEMBER, _IS_ADMIN = members.c.user_id.is_not(None), users.c.role == "admin"
_ROLE = case((_IS_ADMIN, users.c.role), else_=func.coalesce(members.c.role, users.c.role))


def _with_access(columns: Select[*tuple[Any, ...]]) -> Select[*tuple[Any, ...]]:
    """The pairs of a person and a project that they may work in, with their role there."""
    membership = and_(members.c.project_id == projects.c.id, members.c.user_id == users.c.id)
    return (
        columns.add_columns(_ROLE)
        .select_from(users.join(projects, projects.c.id.is_not(None)).outerjoin(members, membership))
        .where(or_(_IS_ADMIN, _IS_MEMBER, and_(projects.c.is_open, users.c.sees_open_projects)))
    )


_PROJECTS = _with_access(SELECT_PROJECT).where(users.c.id == bindparam("user"))
_ENTRY = (
    _with_access(SELECT_PROJECT.add_columns(*SELECT_USER.selected_columns))
    .where(users.c.id == select(tokens.c.user_id).where(VALID).scalar_subquery(), users.c.active)
    .where(projects.c.name == bindparam("name"))
)


def enter(connection: Connection, purpose: Purpose, token: str, name: str) -> tuple[Project, User] | None:
    """The project, and the token's owner with their role in it, if they may work there."""
    asked = presented(purpose, token) | {"name": plain_name(name)}
    if row := connection.execute(_ENTRY, asked).first():
        split = len(Project._fields)
        return Project._make(row[:split]), User._make(row[split:-1])._replace(role=row[-1])
    return None


def projects_of(connection: Connection, user: User) -> list[Project]:
    rows = connection.execute(_PROJECTS.order_by(projects.c.name), {"user": user.id})
    return [Project._make(row[:-1]) for row in rows]


def listing(connection: Connection, project_id: int) -> list[Access]:
    """Everyone who may work in a project, whether or not their account is active."""
    query = _with_access(SELECT_USER).add_columns(_IS_MEMBER).where(projects.c.id == project_id)
    rows = connection.execute(query.order_by(users.c.folded_name))
    return [Access(User(*user), role, bool(is_member)) for *user, role, is_member in rows]


def people_in(connection: Connection, project_id: int) -> list[User]:
    """Those whom a project's pages may name: who may work in it, or has worked in it."""
    allowed = [access.user.id for access in listing(connection, project_id)]
    query = SELECT_USER.where(
        or_(users.c.id.in_(allowed), _has_reviews_in(project_id), _has_confirmed_in(project_id))
    )
    return [User(*row) for row in connection.execute(query.order_by(users.c.folded_name))]


def add(connection: Connection, project_id: int, user: User, role: MemberRole | None) -> None:
    """With no role, a new member has their account's, and a known one keeps theirs."""
    close(connection, project_id)
    own = None if role == user.role else role  # so that it follows a later change to the account
    row = upsert(connection, members).values(project_id=project_id, user_id=user.id, role=own)
    changed = {"role": own if role else members.c.role}
    connection.execute(row.on_conflict_do_update(index_elements=list(members.primary_key), set_=changed))
    user_rows.change(connection, user.id, sees_open_projects=False)


def remove(connection: Connection, project_id: int, user: User) -> None:
    if user.role == "admin":
        raise ConflictError(
            f"{user.name} is an admin, and admins see every project. Change their role first."
        )
    close(connection, project_id)
    connection.execute(
        delete(members).where(members.c.project_id == project_id, members.c.user_id == user.id)
    )
    assignments.take_back(connection, user.id, project_id)


def close(connection: Connection, project_id: int) -> None:
    """From now on only members get in. Those who have been working in it become members."""
    if not project_rows.lock(connection, project_id).is_open:
        return
    visitors = [each.user.id for each in listing(connection, project_id) if each.role != "admin"]
    working = _has_reviews_in(project_id).where(reviews.c.import_id.is_(None)) | _has_confirmed_in(project_id)
    for user_id in connection.scalars(select(users.c.id).where(users.c.id.in_(visitors), working)).all():
        row = upsert(connection, members).values(project_id=project_id, user_id=user_id)
        connection.execute(row.on_conflict_do_nothing())
    project_rows.change(connection, project_id, is_open=False)
    for user_id in set(visitors) - {each.user.id for each in listing(connection, project_id)}:
        assignments.take_back(connection, user_id, project_id)


def _has_reviews_in(project_id: int) -> Exists:
    return exists().where(
        reviews.c.user_id == users.c.id,
        documents.c.id == reviews.c.document_id,
        documents.c.project_id == project_id,
    )


def _has_confirmed_in(project_id: int) -> ColumnElement[bool]:
    return users.c.id.in_(
        select(confirmations.c.user_id).join(labels).where(labels.c.project_id == project_id)
    )
