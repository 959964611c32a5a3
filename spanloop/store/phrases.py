"""The counts behind phrase memory."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, delete, select

from spanloop.memory import Decision, Tally, lead
from spanloop.store.database import in_chunks, upsert
from spanloop.store.labels import LabelSet
from spanloop.store.tables import phrases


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
    if not rows:
        return
    insert = upsert(connection, phrases)
    sums = {name: phrases.c[name] + insert.excluded[name] for name in ("accepted", "rejected")}
    connection.execute(
        insert.on_conflict_do_update(
            index_elements=list(phrases.primary_key),
            set_={**sums, "data_version": insert.excluded.data_version},
        ),
        list(rows.values()),
    )


def forget_unused(connection: Connection, project_id: int) -> None:
    """A phrase whose votes were all taken back is still a piece of a document's text."""
    unused = phrases.c.accepted + phrases.c.rejected <= 0
    connection.execute(delete(phrases).where(phrases.c.project_id == project_id, unused))


def with_leads(connection: Connection, label_set: LabelSet, leads: Sequence[str]) -> Iterator[Decision]:
    query = select(*phrases.c["phrase", "label_id", "accepted", "rejected", "data_version"]).where(
        phrases.c.project_id == label_set.project_id, phrases.c.accepted + phrases.c.rejected > 0
    )
    for chunk in in_chunks(leads):
        for phrase, label_id, *counts in connection.execute(query.where(phrases.c.lead.in_(chunk))).all():
            yield Decision(phrase, label_set.names[label_id], *counts)
