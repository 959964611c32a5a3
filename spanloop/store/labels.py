"""A project's labels. Rows refer to a label by id, so renaming one changes nothing else."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, Table, insert, select, update

from spanloop import limits
from spanloop.errors import ConflictError, InputError
from spanloop.store.database import upsert
from spanloop.store.tables import coverages, labels, visible


@dataclass(frozen=True)
class LabelSet:
    project_id: int
    ids: dict[str, int]
    """In the order that the labels were made."""
    names: dict[int, str]
    coverages: dict[int, frozenset[str]]

    @cached_property
    def all(self) -> frozenset[str]:
        return frozenset(self.ids)

    def check(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.ids:
                known = ", ".join(self.ids) or "none yet"
                raise InputError(f"The project has no label {name!r}. Its labels are: {known}.")

    def marks(self, names: Iterable[str]) -> str:
        """Label ids as `,3,5,`, which LIKE can search."""
        return "".join([f",{self.ids[name]}" for name in sorted(set(names))]) + ","


def load(connection: Connection, project_id: int, *, hidden: bool = False) -> LabelSet:
    def rows(table: Table) -> Iterable[Any]:
        query = select(table).where(table.c.project_id == project_id).order_by(table.c.id)
        return connection.execute(query if hidden else query.where(visible(table))).all()

    # Coverages first: a label that one of them names was committed before it, so it is there by then.
    coverage_rows = rows(coverages)
    names = {row.id: row.name for row in rows(labels)}
    covered = {row.id: frozenset(names[label_id] for label_id in row.label_ids) for row in coverage_rows}
    return LabelSet(project_id, {name: label_id for label_id, name in names.items()}, names, covered)


def add(connection: Connection, project_id: int, name: str, import_id: int | None = None) -> str:
    """Make the label if it is new, and return its name as stored."""
    name = limits.clean_name(name, "label")
    existing = load(connection, project_id, hidden=True).ids
    if name not in existing and len(existing) >= limits.LABELS:
        raise InputError(f"The label {name!r} is one too many: a project has at most {limits.LABELS}.")
    statement = upsert(connection, labels).values(project_id=project_id, name=name, import_id=import_id)
    if import_id:
        connection.execute(statement.on_conflict_do_nothing())
    else:  # it may be hidden in an abandoned import, and must now outlive its removal
        connection.execute(
            statement.on_conflict_do_update(index_elements=["project_id", "name"], set_={"import_id": None})
        )
    return name


def rename(connection: Connection, project_id: int, old: str, new: str) -> None:
    label_set = load(connection, project_id, hidden=True)
    label_set.check([old])
    new = limits.clean_name(new, "label")
    if new != old and new in label_set.ids:
        raise ConflictError(f"The project already has a label {new!r}. Choose another name.")
    connection.execute(update(labels).where(labels.c.id == label_set.ids[old]).values(name=new))


def coverage_id(connection: Connection, label_set: LabelSet, covered: frozenset[str]) -> int:
    for existing_id, names in label_set.coverages.items():
        if names == covered:
            return existing_id
    new_id = new_coverage(connection, label_set.project_id)
    set_coverage(connection, label_set, new_id, covered)
    return new_id


def new_coverage(connection: Connection, project_id: int, import_id: int | None = None) -> int:
    statement = insert(coverages).values(project_id=project_id, import_id=import_id, label_ids=[])
    new_id: int = connection.execute(statement.returning(coverages.c.id)).scalar_one()
    return new_id


def set_coverage(connection: Connection, label_set: LabelSet, row_id: int, covered: Iterable[str]) -> None:
    label_ids = sorted(label_set.ids[name] for name in covered)
    connection.execute(update(coverages).where(coverages.c.id == row_id).values(label_ids=label_ids))
