"""The known values that an import brings."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection

from spanloop.errors import InputError
from spanloop.fields import declaring, reviewing
from spanloop.fields.counting import count_found, described
from spanloop.fields.values import plain_values
from spanloop.limits import clean_name
from spanloop.store import documents, fields, labels, projects
from spanloop.store.database import Database, in_chunks
from spanloop.store.labels import LabelSet
from spanloop.wording import counted

_UNUSABLE = (
    "Known values that are kept but not learnt from, as they are not text or numbers under a label's name"
)
_MERGED = "Known documents that got new values"
_REPLACED = "Known values that replaced other ones"
_CONFIRMED = "Known values that were not taken, as a person has confirmed another"


class Intake:
    def __init__(self, missing_absent: bool) -> None:
        self._missing_absent = missing_absent
        self._names: dict[str, None] = {}
        self._merges: dict[int, dict[str, Any]] = {}
        self._notes: Counter[str] = Counter()

    def see(self, given: Mapping[str, Any] | None) -> list[str]:
        """Returns the names that need labels."""
        names = [name for name, value in (given or {}).items() if _is_usable(name, value)]
        self._notes[_UNUSABLE] += len(given or ()) - len(names)
        self._names |= dict.fromkeys(names)
        return names

    def merge(self, document_id: int, given: Mapping[str, Any] | None) -> None:
        """For a document that is already stored. Nothing is written before the commit."""
        if given is not None:
            self._merges.setdefault(document_id, {}).update(given)

    def commit(self, connection: Connection, project_id: int, import_id: int) -> Counter[str]:
        """In the import's last transaction, once its rows are revealed. Returns notes for its report."""
        if not (self._names or self._merges):
            return self._notes
        label_set = labels.load(connection, project_id)
        changed = self._merge_all(connection, label_set, import_id)
        new = 0
        for page in fields.pages_of_values(connection, project_id, import_id):
            new += len(page.keys() - changed)
            if self._missing_absent:
                fields.write_values(connection, {key: self._with_absences(own) for key, own in page.items()})
        declaring.adopt(connection, label_set, self._names)
        reviewing.reorder(connection, label_set, sorted(changed))
        version = projects.lock(connection, project_id).data_version
        projects.change(connection, project_id, data_version=version + new + len(changed))
        return self._notes

    def lines(self, database: Database, project_id: int) -> list[str]:
        """How many values are found, for the import's report."""
        if not self._names:
            return []
        with database.read() as connection:
            label_set = labels.load(connection, project_id)
            met = {
                name: field
                for name, field in fields.load(connection, project_id).items()
                if name in self._names
            }
            sample = declaring.valued_sample(connection, label_set)
            conventions = declaring.conventions(connection, project_id)
        found = count_found(met, sample)
        return [
            f"Fields, in the newest {counted(len(sample), 'document')} with known values:",
            *(described(field, found[name]) for name, field in met.items()),
            *conventions,
        ]

    def _with_absences(self, given: Mapping[str, Any]) -> dict[str, Any]:
        missing = [name for name in self._names if name not in given or _is_blank(given[name])]
        return {**given, **dict.fromkeys(missing if self._missing_absent else ())}

    def _merge_all(self, connection: Connection, label_set: LabelSet, import_id: int) -> set[int]:
        changed: set[int] = set()
        for ids in in_chunks(sorted(self._merges)):
            confirmed = fields.confirmed(connection, ids)
            merged, log = {}, {}
            for document in documents.by_ids(connection, label_set, ids):
                old, new = document.fields or {}, {}
                for name, value in self._merges[document.id].items():
                    if _is_blank(value) or (name in old and old[name] == value):
                        continue
                    if (document.id, name) in confirmed:
                        self._notes[_CONFIRMED] += 1
                    else:
                        self._notes[_REPLACED] += name in old
                        new[name] = value
                if (values := self._with_absences(old | new)) != old:
                    merged[document.id] = values
                    log[document.id] = [
                        (label_set.ids[name], [old[name]] if name in old else [], [value])
                        for name, value in values.items()
                        if name in label_set.ids and (name not in old or old[name] != value)
                    ]
            fields.write_values(connection, merged)
            fields.log_merges(connection, import_id, log)
            changed.update(merged)
        self._notes[_MERGED] += len(changed)
        return changed


def _is_blank(value: Any) -> bool:
    return isinstance(value, str) and not value.strip()


def _is_usable(name: str, value: Any) -> bool:
    with suppress(InputError):
        return clean_name(name, "label") == name and (
            value in (None, []) or _is_blank(value) or bool(plain_values(value))
        )
    return False
