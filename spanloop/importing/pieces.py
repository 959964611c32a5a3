"""Splitting the records of an import, in the same places where a document has been split before."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from spanloop import joining
from spanloop.errors import InputError
from spanloop.formats.records import Problem, Record, piece_id
from spanloop.importing.splitting import Unit, cut, find_cuts
from spanloop.store import documents, labels
from spanloop.store.database import Database


class _Cutting(NamedTuple):
    text: str
    cuts: list[int]


def taken_id(record: Record) -> InputError:
    return InputError(f"the id {record.id!r} already belongs to another text. Give this record its own id.")


def split_batch(
    database: Database, project_id: int, batch: Sequence[Record | Problem], unit: Unit | None
) -> Iterator[Record | Problem]:
    """Even without a unit: an export that was joined must find its pieces again, not double them."""
    with database.read() as connection:
        needed = unit or documents.any_piece(connection, project_id)
        by_id: dict[str, list[Record]] = defaultdict(list)
        for item in batch if needed else ():
            if isinstance(item, Record) and not item.piece:
                by_id[str(item.id)].append(item)
        cuttings = _earlier_cuttings(connection, project_id, list(by_id)) if by_id else {}
    for key, records in by_id.items():
        if unit and key not in cuttings:
            text = records[0].text
            cuttings[key] = _Cutting(text, find_cuts([each for each in records if each.text == text], unit))
    for item in batch:
        if isinstance(item, Problem) or item.piece or str(item.id) not in cuttings:
            yield item
            continue
        try:
            if item.text != cuttings[str(item.id)].text:
                raise taken_id(item)
            yield from cut(item, cuttings[str(item.id)].cuts)
        except InputError as error:
            yield Problem(item.place, str(error))


def _earlier_cuttings(connection: Connection, project_id: int, ids: list[str]) -> dict[str, _Cutting]:
    label_set = labels.load(connection, project_id, hidden=True)
    cuttings = {
        str(found.key): _Cutting(found.text, []) for found in documents.by_keys(connection, label_set, ids)
    }
    firsts = documents.by_keys(connection, label_set, [piece_id(key, 1) for key in ids])
    keys = [
        piece_id(first.piece["of"], number)
        for first in firsts
        if first.piece
        for number in range(1, first.piece["count"] + 1)
    ]
    stored = sorted(documents.by_keys(connection, label_set, keys), key=lambda piece: piece.id)
    for pieces in joining.by_source(stored):
        if len(pieces) > 1:
            whole = joining.whole(pieces)
            cuttings[str(whole.key)] = _Cutting(
                whole.text, [each.piece["start"] for each in pieces[1:] if each.piece]
            )
    return cuttings
