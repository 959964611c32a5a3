"""The labels that an import meets, and what its reviews cover. Both stay hidden with its other rows."""

from collections.abc import Iterable, Iterator

from sqlalchemy import Connection

from spanloop.formats.records import Record
from spanloop.limits import clean_name
from spanloop.store import labels


class ImportLabels:
    def __init__(self, connection: Connection, project_id: int, import_id: int) -> None:
        self._project_id, self._import_id = project_id, import_id
        self.met: set[str] = set()
        self.all_id = labels.new_coverage(connection, project_id, import_id)
        """What a review covers unless its file says otherwise. It grows with every label that is met."""
        self._coverage_ids: dict[frozenset[str], int] = {}
        self._reload(connection)

    def meet(self, connection: Connection, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.met:
                name = clean_name(name, "label")
                if name not in self.label_set.ids:
                    labels.add(connection, self._project_id, name, self._import_id)
                    self._reload(connection)
                self.met.add(name)

    def coverage_id(self, connection: Connection, covered: frozenset[str]) -> int:
        if covered not in self._coverage_ids:
            self._coverage_ids[covered] = row_id = labels.new_coverage(
                connection, self._project_id, self._import_id
            )
            labels.set_coverage(connection, self.label_set, row_id, covered)
            self._reload(connection)
        return self._coverage_ids[covered]

    def _reload(self, connection: Connection) -> None:
        label_set = labels.load(connection, self._project_id, hidden=True)
        labels.set_coverage(connection, label_set, self.all_id, label_set.ids)
        self.label_set = labels.load(connection, self._project_id, hidden=True)


def labels_of(record: Record) -> Iterator[str]:
    yield from record.setup.labels if record.setup else ()
    for verdict in record.reviews:
        yield from () if verdict.covered == "all" else verdict.covered or ()
        yield from (span.label for span in (*verdict.spans, *verdict.rejected))
    yield from (span.label for span in record.suggestions or ())
