"""A project's labels. Rows refer to a label by id, so renaming, merging or retiring rewrites no review."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, Literal

from sqlalchemy import (
    CompoundSelect,
    Connection,
    Select,
    Table,
    bindparam,
    cast,
    insert,
    literal_column,
    null,
    select,
    union_all,
    update,
)

from spanloop import limits
from spanloop.attributes import Attributes
from spanloop.errors import ConflictError, InputError
from spanloop.store.attributes_tables import attributes
from spanloop.store.columns import JsonText
from spanloop.store.database import upsert
from spanloop.store.tables import coverages, labels, visible

Fate = Literal["retired", "merged", "undone"]


@dataclass(frozen=True)
class FormerLabel:
    id: int
    fate: Fate
    merged_into: int | None


@dataclass(frozen=True)
class LabelSet:
    project_id: int
    own_names: dict[int, str]
    """Of every label that the project has had, in the order that they were made."""
    covered_ids: dict[int, frozenset[int]]
    """Each coverage as it is stored."""
    former: dict[str, FormerLabel] = field(default_factory=dict)
    """Those that are no longer in use."""
    attributes: Attributes = field(default_factory=dict)

    @cached_property
    def ids(self) -> dict[str, int]:
        """The labels in use."""
        return {name: label_id for label_id, name in self.own_names.items() if name not in self.former}

    @cached_property
    def all(self) -> frozenset[str]:
        return frozenset(self.ids)

    @cached_property
    def names(self) -> dict[int, str]:
        """What each id counts as. That of a merged label gives the name of the one that it went into."""

        def counts_as(name: str) -> str:
            target = self.former[name].merged_into if name in self.former else None
            return counts_as(self.own_names[target]) if target else name

        return {label_id: counts_as(name) for label_id, name in self.own_names.items()}

    @cached_property
    def retired(self) -> frozenset[int]:
        """The ids whose spans are left out wherever they are read."""
        return frozenset(label_id for label_id, name in self.names.items() if name in self.former)

    @cached_property
    def members(self) -> dict[str, set[int]]:
        """The ids that count as each name."""
        found = defaultdict(set)
        for label_id, name in self.names.items():
            found[name].add(label_id)
        return dict(found)

    @cached_property
    def coverages(self) -> dict[int, frozenset[str]]:
        """A text was read for a label only if it was read for all that have been merged into it."""
        return {
            row_id: frozenset(name for name in self.ids if self.members[name] <= covered)
            for row_id, covered in self.covered_ids.items()
        }

    def ids_of(self, names: Iterable[str]) -> set[int]:
        return {label_id for name in names for label_id in self.members[name]}

    def check(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.ids:
                self.refuse_former(name)
                known = ", ".join(self.ids) or "none yet"
                raise InputError(f"The project has no label {name!r}. Its labels are: {known}.")

    def refuse_former(self, name: str) -> None:
        if label := self.former.get(name):
            fate = f"merged into {self.names[label.id]}" if label.merged_into else "retired"
            raise InputError(
                f"The label {name!r} was {fate}. Use another, or have an admin bring it back on the "
                "Labels page."
            )

    def marks(self, names: Iterable[str]) -> str:
        """Label ids as `,3,5,`, which LIKE can search."""
        return "".join([f",{self.ids[name]}" for name in sorted(set(names))]) + ","


@cache
def _rows(hidden: bool) -> CompoundSelect[*tuple[Any, ...]]:
    """Of three tables in one query, since every request for a document or a save needs them all."""

    def part(table: Table, name: Any, listed: Any, fate: Any, merged_into: Any) -> Select[*tuple[Any, ...]]:
        query: Select[*tuple[Any, ...]] = select(
            literal_column(f"'{table.name}'"), table.c.id, name, listed, fate, merged_into
        )
        query = query.where(table.c.project_id == bindparam("project"))
        return query if hidden or table is attributes else query.where(visible(table))

    no_list = cast(null(), JsonText)
    return union_all(
        part(labels, labels.c.name, no_list, labels.c.fate, labels.c.merged_into),
        part(coverages, null(), coverages.c.label_ids, null(), null()),
        part(attributes, attributes.c.name, attributes.c.choices, null(), null()),
    ).order_by("id")


def load(connection: Connection, project_id: int, *, hidden: bool = False) -> LabelSet:
    own_names, covered, former, declared = {}, {}, {}, {}
    for table, row_id, name, listed, fate, merged_into in connection.execute(
        _rows(hidden), {"project": project_id}
    ).all():
        if table == coverages.name:
            covered[row_id] = frozenset(listed)
        elif table == attributes.name:
            declared[name] = listed
        else:
            own_names[row_id] = name
            if fate:
                former[name] = FormerLabel(row_id, fate, merged_into)
    return LabelSet(project_id, own_names, covered, former, declared)


def add(connection: Connection, project_id: int, name: str, import_id: int | None = None) -> str:
    """Make the label if it is new, and return its name as stored."""
    name = limits.clean_name(name, "label")
    existing = load(connection, project_id, hidden=True)
    existing.refuse_former(name)
    check_room(existing, name)
    statement = upsert(connection, labels).values(project_id=project_id, name=name, import_id=import_id)
    if import_id:
        connection.execute(statement.on_conflict_do_nothing())
    else:  # it may be hidden in an abandoned import, and must now outlive its removal
        connection.execute(
            statement.on_conflict_do_update(index_elements=["project_id", "name"], set_={"import_id": None})
        )
    return name


def check_room(label_set: LabelSet, name: str) -> None:
    if name not in label_set.ids and len(label_set.ids) >= limits.LABELS:
        raise InputError(f"The label {name!r} is one too many: a project has at most {limits.LABELS}.")


def rename(connection: Connection, project_id: int, old: str, new: str) -> str:
    """Return the new name as stored."""
    label_set = load(connection, project_id, hidden=True)
    label_set.check([old])
    new = limits.clean_name(new, "label")
    label_set.refuse_former(new)
    if new != old and new in label_set.ids:
        raise ConflictError(f"The project already has a label {new!r}. Choose another name, or merge them.")
    change(connection, label_set.ids[old], name=new)
    return new


def change(connection: Connection, label_id: int, **values: Any) -> None:
    connection.execute(update(labels).where(labels.c.id == label_id).values(values))


def coverage_id(connection: Connection, label_set: LabelSet, covered: frozenset[str]) -> int:
    # By ids, since one that also holds a retired label would vouch for it if it came back.
    wanted = label_set.ids_of(covered)
    for existing_id, label_ids in label_set.covered_ids.items():
        if label_ids == wanted:
            return existing_id
    new_id = new_coverage(connection, label_set.project_id)
    set_coverage(connection, label_set, new_id, covered)
    return new_id


def new_coverage(connection: Connection, project_id: int, import_id: int | None = None) -> int:
    statement = insert(coverages).values(project_id=project_id, import_id=import_id, label_ids=[])
    new_id: int = connection.execute(statement.returning(coverages.c.id)).scalar_one()
    return new_id


def set_coverage(connection: Connection, label_set: LabelSet, row_id: int, covered: Iterable[str]) -> None:
    """A coverage only grows, so it keeps the labels that are out of use."""
    label_ids = sorted(label_set.ids_of(covered) | label_set.covered_ids.get(row_id, frozenset()))
    connection.execute(update(coverages).where(coverages.c.id == row_id).values(label_ids=label_ids))
