"""The counts behind phrase memory."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from sqlalchemy import Connection, Insert, bindparam, delete, select

from spanloop.memory import Decision, Tally, lead
from spanloop.store.database import in_chunks, upsert_in
from spanloop.store.labels import LabelSet
from spanloop.store.lists import among
from spanloop.store.tables import phrases

_IN_USE = select(*phrases.c["phrase", "label_id", "accepted", "rejected", "data_version"]).where(
    phrases.c.project_id == bindparam("project"), phrases.c.accepted + phrases.c.rejected > 0
)
_WITH_LEADS = _IN_USE.where(among(phrases.c.lead, "leads"))


def add(connection: Connection, label_set: LabelSet, change: Tally, data_version: int) -> None:
    """Apply a change of counts, which may be negative."""
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    for (phrase, label, accepted), count in change.items():
        if count:
            key = {"project_id": label_set.project_id, "lead": lead(phrase), "phrase": phrase}
            blank = {
                "label_id": label_set.ids[label],
                "accepted": 0,
                "rejected": 0,
                "data_version": data_version,
            }
            rows.setdefault((phrase, label), key | blank)["accepted" if accepted else "rejected"] = count
    if rows:
        connection.execute(_addition(connection.dialect.name), list(rows.values()))


@cache
def _addition(dialect: str) -> Insert:
    insert = upsert_in(dialect, phrases)
    sums = {name: phrases.c[name] + insert.excluded[name] for name in ("accepted", "rejected")}
    return insert.on_conflict_do_update(
        index_elements=list(phrases.primary_key), set_={**sums, "data_version": insert.excluded.data_version}
    )


def forget_unused(connection: Connection, project_id: int) -> None:
    """A phrase whose votes were all taken back is still a piece of a document's text."""
    unused = phrases.c.accepted + phrases.c.rejected <= 0
    connection.execute(delete(phrases).where(phrases.c.project_id == project_id, unused))


def with_leads(connection: Connection, label_set: LabelSet, leads: Sequence[str]) -> Iterator[Decision]:
    """It may give others too."""
    for phrase, label_id, *counts in _rows_for(connection, {"project": label_set.project_id}, leads):
        yield Decision(phrase, label_set.names[label_id], *counts)


def _rows_for(connection: Connection, own: dict[str, Any], leads: Sequence[str]) -> Sequence[Any]:
    chunks = list(in_chunks(leads))
    if len(chunks) > 1:  # a long text has far more words than a young project has phrases
        few = len(leads) // 4
        if len(every := connection.execute(_IN_USE.limit(few), own).all()) < few:
            return every
    return [row for chunk in chunks for row in connection.execute(_WITH_LEADS, own | {"leads": chunk}).all()]
