"""The filtered list of a project's documents."""

import re
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, exists, or_, select

from spanloop.store.labels import LabelSet
from spanloop.store.queue import QUEUE_ORDER
from spanloop.store.tables import documents, predictions, reviews, tasks, visible

Show = Literal["queue", "done", "mine", "held-out", "skipped", "flagged", "disputed", "all"]


class Filter(NamedTuple):
    show: Show = "queue"
    label: str = ""
    contains: str = ""


def matching_ids(
    connection: Connection,
    label_set: LabelSet,
    user_id: int,
    wanted: Filter,
    offset: int,
    count: int,
    after: int = 0,
) -> list[int]:
    """The queue in the order that it is handed out; anything else in the order that it came in."""
    query = select(documents.c.id)
    reviewed = select(reviews.c.document_id)
    if wanted.show == "queue":
        query = query.join(tasks).where(tasks.c.project_id == label_set.project_id, tasks.c.kind == "review")
        query = query.order_by(*QUEUE_ORDER)
    else:
        query = query.where(documents.c.project_id == label_set.project_id, documents.c.id > after).order_by(
            documents.c.id
        )
    match wanted.show:
        case "done" | "flagged" | "disputed":
            query = query.where(documents.c.state == wanted.show)
        case "held-out":
            query = query.where(documents.c.held_out)
        case "mine":
            mine = reviewed.where(reviews.c.user_id == user_id, reviews.c.status != "skipped")
            query = query.where(documents.c.id.in_(mine))
        case "skipped":
            skipped = reviewed.where(reviews.c.user_id.is_not(None), reviews.c.status == "skipped")
            query = query.where(documents.c.id.in_(skipped), documents.c.state == "unlabelled")
    if wanted.label:
        label_set.check([wanted.label])
        mark = label_set.marks([wanted.label])
        suggested = exists().where(
            predictions.c.document_id == documents.c.id,
            predictions.c.label_marks.contains(mark),
            visible(predictions),
        )
        unread = (documents.c.state == "unlabelled") & ~documents.c.held_out
        query = query.where(or_(documents.c.label_marks.contains(mark), unread & suggested))
    if wanted.contains:
        query = query.where(or_(_in_text(wanted.contains), documents.c.user_key == wanted.contains))
    return list(connection.scalars(query.where(visible(documents)).offset(offset).limit(count)))


def _in_text(phrase: str) -> ColumnElement[bool]:
    if phrase.isascii():
        return documents.c.text.icontains(phrase, autoescape=True)
    # SQLite lowers only ASCII, and PostgreSQL follows its locale, so both cases are spelt out.
    cases = ({character, character.lower(), character.upper()} for character in phrase)
    return documents.c.text.regexp_match(
        "".join(f"(?:{'|'.join(map(re.escape, sorted(each)))})" for each in cases)
    )
