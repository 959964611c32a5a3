"""A project's sources, and the mapping of their labels onto the project's."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from spanloop.errors import NotFoundError
from spanloop.sources.voting import Tally, Trust
from spanloop.store.labels import LabelSet
from spanloop.store.sources_tables import source_labels, sources

_ORIGINS = {"spacy": "teacher", "huggingface": "teacher", "import": "import"}


@dataclass(frozen=True)
class Source:
    id: int
    project_id: int
    name: str
    kind: str
    summary: str
    teaches: bool
    removed: bool
    revision: int
    read_through: int
    documents_read: int
    documents_taught: int
    data_version: int | None
    problem: str | None
    own_labels: list[str] | None
    import_ids: list[int]
    tallies: dict[str, Tally]
    mapping: dict[str, str]
    """From its own labels to the project's. What is not here is dropped."""

    @property
    def origin(self) -> str:
        return _ORIGINS.get(self.kind, "rule")

    @property
    def dropped(self) -> list[str]:
        return [name for name in self.own_labels or () if name not in self.mapping]

    @cached_property
    def trust(self) -> dict[str, Trust]:
        return {
            label: Trust.of(self.tallies.get(label, Tally()), is_rule=self.origin == "rule")
            for label in self.mapping.values()
        }


_SELECT = select(*(column for column in sources.c if column.name != "definition")).order_by(sources.c.id)
_OWN = (sources.c.project_id == bindparam("project")) & (sources.c.removed == bindparam("gone"))
_LISTING = _SELECT.where(_OWN)
_MAPPINGS = select(source_labels).join(sources).where(_OWN).order_by(*source_labels.c["label_id", "name"])


def listing(connection: Connection, label_set: LabelSet, *, removed: bool = False) -> list[Source]:
    own = {"project": label_set.project_id, "gone": removed}
    rows = connection.execute(_LISTING, own).mappings().all()
    if not rows:
        return []
    names, in_use = label_set.names, set(label_set.ids.values())
    mappings: dict[int, dict[str, str]] = defaultdict(dict)
    for source_id, name, label_id in connection.execute(_MAPPINGS, own):
        if label_id in names and label_id not in label_set.retired:
            mappings[source_id][name] = names[label_id]
    found = []
    for row in rows:
        tallies = {names[label]: Tally(*counts) for label, *counts in row["tallies"] if label in in_use}
        found.append(Source(**{**row, "tallies": tallies, "mapping": mappings[row["id"]]}))
    return found


def find(connection: Connection, label_set: LabelSet, source_id: int) -> Source | None:
    return next((source for source in listing(connection, label_set) if source.id == source_id), None)


def by_id(connection: Connection, label_set: LabelSet, source_id: int) -> Source:
    if source := find(connection, label_set, source_id):
        return source
    raise NotFoundError(f"The project has no source {source_id}.")


def by_name(connection: Connection, label_set: LabelSet, name: str) -> Source:
    named = {source.name: source for source in listing(connection, label_set)}
    if name not in named:
        known = ", ".join(named) or "none yet"
        raise NotFoundError(f"The project has no source {name!r}. Its sources are: {known}.")
    return named[name]


def definition(connection: Connection, source_id: int) -> dict[str, Any]:
    return dict(
        connection.execute(select(sources.c.definition).where(sources.c.id == source_id)).scalar_one()
    )


def add(connection: Connection, project_id: int, **values: Any) -> int:
    statement = insert(sources).values(project_id=project_id, **values)
    source_id: int = connection.execute(statement.returning(sources.c.id)).scalar_one()
    return source_id


def change(connection: Connection, source_id: int, **values: Any) -> None:
    connection.execute(update(sources).where(sources.c.id == source_id).values(values))


def erase(connection: Connection, source_id: int) -> None:
    connection.execute(delete(sources).where(sources.c.id == source_id))


def set_tallies(
    connection: Connection, label_set: LabelSet, source: Source, tallies: Mapping[str, Tally]
) -> None:
    """Does nothing if the source was edited since it was measured."""
    measured = update(sources).where(sources.c.id == source.id, sources.c.revision == source.revision)
    connection.execute(
        measured.values(tallies=[(label_set.ids[label], *tally) for label, tally in tallies.items()])
    )


def set_mapping(
    connection: Connection, label_set: LabelSet, source_id: int, mapping: Mapping[str, str]
) -> None:
    connection.execute(delete(source_labels).where(source_labels.c.source_id == source_id))
    for name, label in mapping.items():
        connection.execute(
            insert(source_labels).values(source_id=source_id, name=name, label_id=label_set.ids[label])
        )
