"""The span attributes that an import declares, and the values that it meets."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from sqlalchemy import Connection

from spanloop import attribute_setup
from spanloop.attributes import (
    MOST_VALUES,
    Keys,
    checked_name,
    checked_values,
    declared_value,
    parse,
    spelling,
    suggested_keys,
)
from spanloop.errors import InputError
from spanloop.formats.records import Record
from spanloop.store import attributes


class ImportAttributes:
    """`NAME=A,B` declares just those values. `NAME` takes every value that the files give it."""

    def __init__(self, connection: Connection, project_id: int, import_id: int, asked: Iterable[str]) -> None:
        self._project_id, self._import_id = project_id, import_id
        self._declared = attributes.load(connection, project_id)
        self._gathered = set()
        for name, values in map(parse, asked):
            self._declared[name] = values or self._declared.get(name, [])
            if not values:
                self._gathered.add(name)
        attribute_setup.check_room(self._declared)
        self._counts: dict[str, Counter[str | None]] = defaultdict(Counter)

    def meet(self, records: Iterable[Record]) -> None:
        for record in records:
            for name, values in record.setup.attributes.items() if record.setup else ():
                self._declared.setdefault(checked_name(name), checked_values(name, values))
            for keys in _span_keys(record) if self._declared else ():
                for name in self._declared.keys() & keys.keys():
                    self._meet_value(record, name, spelling(keys[name]))

    def write_suggested(self, connection: Connection, records: Mapping[int, Record]) -> None:
        """By document id."""
        keys = {
            document_id: {
                span: kept
                for span, given in record.suggestion_keys.items()
                if (kept := suggested_keys(given, self._declared))
            }
            for document_id, record in records.items()
            if record.suggestion_keys
        }
        attributes.save_suggested(connection, keys, self._import_id)

    def commit(self, connection: Connection) -> Counter[str]:
        """Once the import's rows are visible. Returns notes for its report."""
        notes: Counter[str] = Counter()
        for name, values in self._declared.items():
            if len(values) < 2:
                found = f"only the value {values[0]!r}" if values else "no value"
                raise InputError(
                    f"The spans in the files have {found} for {name!r}, so nothing was imported. "
                    f"List its values, such as {name}=positive,negative,neutral."
                )
            self._declared[name] = checked_values(name, values)
            counts = self._counts[name]
            notes[f"Spans with a value for {name} ({', '.join(values)})"] = counts.total() - counts[None]
            notes[f"Spans with another value for {name}, which is kept but not learnt"] = counts[None]
        attribute_setup.replace_all(connection, self._project_id, self._declared)
        return notes

    def _meet_value(self, record: Record, name: str, given: str) -> None:
        if not given:
            return
        values = self._declared[name]
        if name in self._gathered and declared_value(given, values) is None:
            if len(values) == MOST_VALUES:
                raise InputError(
                    f"{record.place}: {name!r} has more than {MOST_VALUES} values, so nothing was imported. "
                    f"List those to learn, such as {name}={','.join(values[:2])}."
                )
            values.append(given)
        self._counts[name][declared_value(given, values)] += 1


def _span_keys(record: Record) -> Iterator[Keys]:
    for spans in (record.suggestion_keys, *(verdict.spans for verdict in record.reviews)):
        yield from filter(None, spans.values())
