"""What each person has done in a project."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, case, exists, func, select

from spanloop.store.tables import documents, reviews, users, visible

_LONGEST_SECONDS = 86_400  # a program may report any time at all


class Work(NamedTuple):
    reviewed: int
    flagged: int
    skipped: int
    timed: int
    """The reviewed documents whose time is known. An imported review has none."""
    seconds: float


def by_person(connection: Connection, project_id: int) -> dict[int, Work]:
    def documents_with(condition: ColumnElement[bool]) -> ColumnElement[int]:
        return func.count(case((condition, reviews.c.document_id)).distinct())

    read = (reviews.c.status == "done") & reviews.c.coverage_id.is_not(None)
    timed = read & reviews.c.seconds.between(0, _LONGEST_SECONDS)
    query = select(
        reviews.c.user_id,
        *map(documents_with, [read, reviews.c.status == "flagged", reviews.c.status == "skipped", timed]),
        func.coalesce(func.sum(case((timed, reviews.c.seconds))), 0),
    ).where(*_by_people_in(project_id))
    return {user_id: Work(*work) for user_id, *work in connection.execute(query.group_by(reviews.c.user_id))}


def reviewed_by_several(connection: Connection, project_id: int) -> list[int]:
    """Ids of documents, the one with the latest review first."""
    other = reviews.alias()
    second = exists().where(
        other.c.document_id == reviews.c.document_id,
        other.c.user_id.is_distinct_from(reviews.c.user_id),
        other.c.coverage_id.is_not(None),
    )
    query = select(reviews.c.document_id).where(
        *_by_people_in(project_id), reviews.c.status == "done", second
    )
    return list(
        connection.scalars(query.group_by(reviews.c.document_id).order_by(func.max(reviews.c.id).desc()))
    )


def _by_people_in(project_id: int) -> list[ColumnElement[bool]]:
    # Asked for this way, it reads people's reviews by their index, and never a million imported ones.
    return [
        reviews.c.user_id.in_(select(users.c.id)),
        reviews.c.user_id.is_not(None),
        exists().where(documents.c.id == reviews.c.document_id, documents.c.project_id == project_id),
        reviews.c.change_id.is_(None),
        visible(reviews),
    ]
