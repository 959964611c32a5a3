"""Likely mistakes, and what reviewers have decided about them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, Row, delete, select, update

from spanloop.curating.suspicion import Evidence, Suspect
from spanloop.errors import NotFoundError
from spanloop.spans import Span
from spanloop.store.bulk import insert_many
from spanloop.store.curation_tables import findings
from spanloop.store.database import in_chunks
from spanloop.store.labels import LabelSet
from spanloop.store.tables import documents

State = Literal["open", "fixed", "dismissed"]


class Finding(NamedTuple):
    id: int
    document_id: int
    state: State
    change_id: int | None
    suspect: Suspect


def replace_open(connection: Connection, label_set: LabelSet, found: Sequence[tuple[int, Suspect]]) -> int:
    """Each is a document's id and a suspect in it. Return how many are new to the reviewers."""
    own = findings.c.project_id == label_set.project_id
    connection.execute(delete(findings).where(own, findings.c.state == "open"))
    decided = {
        (each.document_id, _subject(each.suspect, each.state))
        for each in (_finding(label_set, row) for row in connection.execute(select(findings).where(own)))
    }
    still_there: set[int] = set()
    for chunk in in_chunks([document_id for document_id, _ in found]):
        still_there.update(connection.scalars(select(documents.c.id).where(documents.c.id.in_(chunk))))
    rows = [
        {
            "project_id": label_set.project_id,
            "document_id": document_id,
            "state": "open",
            "score": suspect.score,
            "marked": _encoded(label_set, suspect.marked),
            "proposed": _encoded(label_set, suspect.proposed),
            "evidence": suspect.evidence,
        }
        for document_id, suspect in found
        if document_id in still_there and (document_id, _subject(suspect, "open")) not in decided
    ]
    insert_many(connection, findings, rows)
    return len(rows)


def _subject(suspect: Suspect, state: State) -> tuple[Any, ...]:
    """The spans that stand at the place or, if none does, the place. A reviewer is asked about each once."""
    standing, other = (
        (suspect.proposed, suspect.marked) if state == "fixed" else (suspect.marked, suspect.proposed)
    )
    return standing or other[0][:2]


def open_ones(connection: Connection, label_set: LabelSet) -> Iterator[Finding]:
    """Likeliest first."""
    query = select(findings).where(findings.c.project_id == label_set.project_id, findings.c.state == "open")
    rows = connection.execute(query.order_by(findings.c.score.desc(), findings.c.id)).all()
    return (_finding(label_set, row) for row in rows)


def by_id(connection: Connection, label_set: LabelSet, finding_id: int) -> Finding:
    query = select(findings).where(findings.c.project_id == label_set.project_id, findings.c.id == finding_id)
    if row := connection.execute(query).first():
        return _finding(label_set, row)
    raise NotFoundError(f"There is no likely mistake {finding_id}. A newer check may have replaced it.")


def decide(connection: Connection, finding_id: int, state: State, change_id: int | None) -> None:
    connection.execute(
        update(findings).where(findings.c.id == finding_id).values(state=state, change_id=change_id)
    )


def _encoded(label_set: LabelSet, spans: Iterable[Span]) -> list[tuple[int, int, int]]:
    return [(start, end, label_set.ids[label]) for start, end, label in spans]


def _finding(label_set: LabelSet, row: Row[Any]) -> Finding:
    marked, proposed = (
        tuple(Span(start, end, label_set.names[label]) for start, end, label in spans)
        for spans in (row.marked, row.proposed)
    )
    suspect = Suspect(row.score, marked, proposed, Evidence(*row.evidence))
    return Finding(row.id, row.document_id, row.state, row.change_id, suspect)
