"""Splitting the records of an import, in the same places where a document has been split before."""

from collections.abc import Iterator, Sequence

from sqlalchemy import Connection

from spanloop.errors import InputError
from spanloop.formats.records import Problem, Record
from spanloop.importing.splitting import Unit, cut, find_cuts, piece_id
from spanloop.store import documents
from spanloop.store.labels import LabelSet


def split_batch(
    connection: Connection, label_set: LabelSet, batch: Sequence[Record | Problem], unit: Unit | None
) -> Iterator[Record | Problem]:
    """Even without a unit: an export that was joined must find its pieces again, not double them."""
    ids = {str(item.id) for item in batch if isinstance(item, Record) and not item.piece}
    cuts = _earlier_cuts(connection, label_set, ids, whole_too=bool(unit))
    for item in batch:
        if isinstance(item, Problem) or item.piece:
            yield item
            continue
        key = str(item.id)
        if unit and key not in cuts:
            cuts[key] = find_cuts(item, unit)
        try:
            yield from cut(item, cuts.get(key, ()))
        except InputError as error:
            yield Problem(item.place, str(error))


def _earlier_cuts(
    connection: Connection, label_set: LabelSet, ids: set[str], *, whole_too: bool
) -> dict[str, list[int]]:
    cuts: dict[str, list[int]] = {}
    if whole_too:
        cuts = {str(found.key): [] for found in documents.by_keys(connection, label_set, list(ids))}
    firsts = documents.by_keys(connection, label_set, [piece_id(key, 1) for key in ids])
    later = [
        piece_id(first.piece["of"], number)
        for first in firsts
        if first.piece
        for number in range(2, first.piece["count"] + 1)
    ]
    for found in documents.by_keys(connection, label_set, later):
        if found.piece:
            cuts.setdefault(str(found.piece["of"]), []).append(found.piece["start"])
    return {key: sorted(places) for key, places in cuts.items()}
