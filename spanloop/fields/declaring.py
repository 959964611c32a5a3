"""Making labels fields, and changing how they are read."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Any

from sqlalchemy import Connection

from spanloop import labelling
from spanloop.errors import InputError
from spanloop.fields import proposing
from spanloop.fields.values import Field, FieldType
from spanloop.store import documents, fields, labels, projects
from spanloop.store.documents import Document
from spanloop.store.fields import FieldSettings
from spanloop.store.labels import LabelSet
from spanloop.text import fold

LEAST_ACCURACY, MOST_ACCURACY = 0.5, 0.999
_SAMPLE_DOCUMENTS, _SAMPLE_CHARACTERS = 1_000, 5_000_000
_SAMPLE_VALUES = 500
_READ_TOGETHER = 20


def declare(
    connection: Connection,
    project_id: int,
    name: str,
    kind: FieldType | None = None,
    many: bool | None = None,
) -> Field:
    """Make a label a field, or change one. What is not said is kept, or else proposed."""
    projects.lock(connection, project_id)
    name = name.strip()
    if name not in labels.load(connection, project_id).ids:
        labelling.add_label(connection, project_id, name, False)
    name = labels.add(connection, project_id, name)
    label_set, before = labels.load(connection, project_id), fields.load(connection, project_id)
    old = before.get(name)
    old_kind, old_many = (old.type, old.many) if old else _proposals(connection, label_set, [name])[name]
    if not old or kind or many is not None:
        proposed = not kind and many is None
        fields.declare(
            connection,
            project_id,
            label_set.ids[name],
            kind or old_kind,
            old_many if many is None else many,
            proposed=proposed,
        )
    _settle_conventions(connection, label_set)
    _retrain_if_changed(connection, project_id, before)
    return fields.load(connection, project_id)[name]


def undeclare(connection: Connection, project_id: int, name: str) -> None:
    """The label and its known values stay."""
    projects.lock(connection, project_id)
    before = fields.load(connection, project_id)
    require(before, name)
    fields.remove(connection, labels.load(connection, project_id).ids[name])
    _retrain_if_changed(connection, project_id, before)


def require(of_project: dict[str, Field], name: str) -> Field:
    if name not in of_project:
        raise InputError(
            f"The project has no field {name!r}. Its fields are: {', '.join(of_project) or 'none yet'}."
        )
    return of_project[name]


def adopt(connection: Connection, label_set: LabelSet, names: Collection[str]) -> None:
    """After an import: these labels have known values. An admin's choices are left alone."""
    project_id = label_set.project_id
    set_by_admin = fields.load(connection, project_id).keys() - fields.proposed(connection, project_id)
    open_names = [name for name in names if name in label_set.ids and name not in set_by_admin]
    for name, (kind, many) in _proposals(connection, label_set, open_names).items():
        fields.declare(connection, project_id, label_set.ids[name], kind, many, proposed=True)
    _settle_conventions(connection, label_set)


def change_settings(connection: Connection, project_id: int, **changes: Any) -> FieldSettings:
    """Those given as None stay as they are."""
    projects.lock(connection, project_id)
    old, before = fields.settings(connection, project_id), fields.load(connection, project_id)
    new = old._replace(**{name: value for name, value in changes.items() if value is not None})
    new = new._replace(accuracy=round(new.accuracy, 6))  # 99.9 / 100 is a hair above 0.999
    if not LEAST_ACCURACY <= new.accuracy <= MOST_ACCURACY:
        raise InputError(
            f"The accuracy wanted must be from {LEAST_ACCURACY:.0%} to {MOST_ACCURACY:.1%}, "
            f"not {100 * new.accuracy:g}%."
        )
    if new != old:
        fields.save_settings(connection, project_id, new)
    _retrain_if_changed(connection, project_id, before if new.second_opinion == old.second_opinion else {})
    return new


def undeclared(connection: Connection, project_id: int) -> list[str]:
    """Names under which documents have known values, though they are not fields."""
    values = next(fields.pages_of_values(connection, project_id), {})
    names = Counter(name for own in values.values() for name in own)
    declared = fields.load(connection, project_id)
    return [name for name, _ in names.most_common() if name not in declared]


def valued_documents(connection: Connection, label_set: LabelSet, most: int | None) -> Iterator[Document]:
    """The newest that have known values, held-out ones included."""
    ids = [
        each
        for held_out in (False, True)
        for each in fields.valued_ids(connection, label_set.project_id, held_out=held_out, most=most)
    ]
    ids = sorted(ids, reverse=True)[:most]
    for start in range(0, len(ids), _READ_TOGETHER):
        yield from documents.by_ids(connection, label_set, ids[start : start + _READ_TOGETHER])


def sample(found: Iterable[Document]) -> list[Document]:
    """As many as can be read in a second or so."""
    taken, room = [], _SAMPLE_CHARACTERS
    for document in islice(found, _SAMPLE_DOCUMENTS):
        taken.append(document)
        if (room := room - len(document.text)) <= 0:
            break
    return taken


def valued_sample(connection: Connection, label_set: LabelSet) -> list[Document]:
    return sample(valued_documents(connection, label_set, _SAMPLE_DOCUMENTS))


def _proposals(
    connection: Connection, label_set: LabelSet, names: list[str]
) -> dict[str, tuple[FieldType, bool]]:
    given: dict[str, list[Any]] = {name: [] for name in names}
    for page in fields.pages_of_values(connection, label_set.project_id):
        for name, values in given.items():
            values += [own[name] for own in page.values() if own.get(name) is not None][
                : _SAMPLE_VALUES - len(values)
            ]
        if all(len(values) >= _SAMPLE_VALUES for values in given.values()):
            break
    if unvalued := [name for name in names if not given[name]]:
        for document in sample(documents.labelled(connection, label_set)):
            for name in unvalued:
                spans = (span for span in document.final.known.spans if span.label == name)
                given[name].append([fold(document.text[start:end]) for start, end, _ in spans])
    return {name: proposing.propose(values) for name, values in given.items()}


def _settle_conventions(connection: Connection, label_set: LabelSet) -> None:
    """Once: after that, only an admin changes them."""
    settings = fields.settings(connection, label_set.project_id)
    declared = fields.load(connection, label_set.project_id).values()
    date_fields = [field for field in declared if field.type == "date"]
    needs_order = date_fields and settings.day_first is None
    needs_mark = settings.decimal_comma is None and any(field.type == "number" for field in declared)
    if not (needs_order or needs_mark):
        return
    found = valued_sample(connection, label_set) or sample(documents.every(connection, label_set))
    if needs_order:
        examples = ((document.text, document.fields or {}) for document in found)
        settings = settings._replace(day_first=proposing.day_first(date_fields, examples))
    if needs_mark:
        settings = settings._replace(decimal_comma=proposing.decimal_comma(each.text for each in found))
    fields.save_settings(connection, label_set.project_id, settings)


def _retrain_if_changed(connection: Connection, project_id: int, before: dict[str, Field]) -> None:
    """A model answers as it was trained to, so another is due at once."""
    if fields.load(connection, project_id) != before:
        project = projects.by_id(connection, project_id)
        projects.change(connection, project_id, data_version=project.data_version + 1, attempted_at=0)


def conventions(connection: Connection, project_id: int) -> list[str]:
    """How the project's dates and numbers are read, in words, if it has such fields."""
    settings = fields.settings(connection, project_id)
    kinds = {field.type for field in fields.load(connection, project_id).values()}
    assumed = ", which is assumed since no document has shown it"
    lines = []
    if "date" in kinds:
        reading = "March 5, month first" if settings.day_first is False else "3 May, day first"
        lines.append(f"03/05/2019 is read as {reading}{assumed if settings.day_first is None else ''}.")
    if "number" in kinds:
        reading = "1250, with a decimal comma" if settings.decimal_comma else "1.25, with a decimal point"
        lines.append(f"1.250 is read as {reading}{assumed if settings.decimal_comma is None else ''}.")
    return lines
