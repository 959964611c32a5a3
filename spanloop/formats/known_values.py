"""Known values that come apart from their texts: a row names a document by its id or its file."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from spanloop.errors import InputError
from spanloop.formats.input_file import InputFile, stem_and_suffix
from spanloop.formats.json_values import find_key, plain_key, shown
from spanloop.formats.records import KnownValues, Problem
from spanloop.limits import clean_name
from spanloop.text import fold

TITLE = "known values"
OWN_KEYS = ["id", "file"]
"""The first columns of the sheets that Spanloop writes."""
OWN_REMARKS = (" confidence", " second choice")
"""What follows a field's name in the further columns of a sheet of answers."""
OWN_DOUBTS = "unsure"

_FILE_COLUMN = re.compile(r"(?:file|pdf)(?:[ _-]?(?:name|path|file))?|path")
_ID_COLUMN = re.compile(r"(?:doc(?:ument)?[ _-]?)?id|document(?:[ _-]?name)?")
_NO_FIELDS = frozenset(["text", "spans", "meta", "annotator", OWN_DOUBTS])
_NUMBERED = re.compile(r" \(column \d+\)$")  # how a table tells a repeated name from the first


def is_key(name: str) -> bool:
    return bool(_FILE_COLUMN.fullmatch(plain_key(name)) or _ID_COLUMN.fullmatch(plain_key(name)))


def resembles(file: InputFile, names: Sequence[str]) -> bool:
    """For a table with no text column. An id alone may well stand beside a text under another name."""
    if file.options.text_column or len(names) < 2:
        return False
    if file.options.key_column:
        return find_key(names, file.options.key_column) is not None
    return any(
        _FILE_COLUMN.fullmatch(plain_key(name)) or (file.beside_pdfs and is_key(name)) for name in names
    )


def key_columns(file: InputFile, names: Sequence[str]) -> list[str]:
    wanted = file.options.key_column
    if wanted and find_key(names, wanted) is None:
        raise InputError(
            f"there is no column {wanted!r} (its columns: {', '.join(map(repr, names[:20]))}). "
            "Name the one that holds the id or file name (--key-column, or the choice on the upload page)."
        )
    keys = [name for name in names if is_key(name)]
    return [str(find_key(names, wanted)), *keys] if wanted else keys or list(names[:1])


def read_row(place: str, given: dict[str, Any], keys: Sequence[str], file: InputFile) -> KnownValues:
    """`given` holds no blank cell. Its values stand under `fields`, or else beside its keys."""
    file.detected.format = TITLE
    names = [str(given[key]).strip() for key in keys if given.get(key) not in (None, "")]
    if not names:
        raise InputError(f"nothing under {keys[0]!r} says which document this is about. Fill it in.")
    if isinstance(inner := given.get("fields"), dict):
        cells = inner
    elif inner is None:
        cells = {
            name: _cell(cell, file.options.value_separator)
            for name, cell in given.items()
            if name not in keys and plain_key(name) not in _NO_FIELDS and not name.endswith(OWN_REMARKS)
        }
    else:
        raise InputError(f'"fields" is {shown(inner)}. It must be an object of names and values.')
    wanted = set(map(plain_key, file.options.value_columns))
    values: dict[str, Any] = {}
    for column, value in cells.items():
        if (name := _NUMBERED.sub("", column)) and (not wanted or plain_key(name) in wanted):
            _gather(values, {clean_name(name, "field"): value})
    return KnownValues(place, names, values)


def _cell(cell: Any, separator: str | None) -> Any:
    if not isinstance(cell, str):
        return cell
    if plain_key(cell) == "null":
        return None
    parts = [part.strip() for part in (cell.split(separator) if separator else [cell]) if part.strip()]
    return parts if parts[1:] else next(iter(parts), "")


def _gather(values: dict[str, Any], more: Mapping[str, Any]) -> None:
    """A field that is given twice has both values."""
    for name, value in more.items():
        if values.get(name) is None:
            values[name] = value
        elif value is not None and value != values[name]:
            earlier, later = (each if isinstance(each, list) else [each] for each in (values[name], value))
            values[name] = [*earlier, *(each for each in later if each not in earlier)]


class Named(NamedTuple):
    """What a row can know a document by."""

    id: str
    meta: Mapping[str, Any]


class Matches(NamedTuple):
    values: dict[str, dict[str, Any]]
    """By the document's id."""
    unmatched: list[Problem]


def match(rows: Sequence[KnownValues], documents: Iterable[Named]) -> Matches:
    """`documents` is read once, and only those that a row may mean are kept."""
    sought = {clue for row in rows for name in row.names for clue in _clues_in(name)}
    found: dict[tuple[str, str], set[str]] = defaultdict(set)
    for document in documents:
        for clue in sought.intersection(_clues_to(document)):
            found[clue].add(document.id)
    matches = Matches({}, [])
    for row in rows:
        meant = [found[clue] for name in row.names for clue in _clues_in(name) if clue in found]
        if meant and len(meant[0]) == 1:
            _gather(matches.values.setdefault(min(meant[0]), {}), row.values)
            continue
        cause = (
            f"{len(meant[0]):,} documents come from a file named {row.names[0]!r}. "
            "Put its folder in front, or give the document's id."
            if meant
            else f"no document has the id or file name {row.names[0]!r}."
        )
        matches.unmatched.append(Problem(row.place, cause))
    if rows and not matches.values:
        raise InputError(
            f"{matches.unmatched[0]}\nNo row of known values matches a document. Import the documents first "
            "or along with them, or name the column that identifies them (--key-column). "
            "If this file holds the texts themselves, name their column (--text-column)."
        )
    return matches


def _clues_in(name: str) -> Iterator[tuple[str, str]]:
    """The surest first."""
    *folders, file = fold(name).replace("\\", "/").split("/")
    yield "id", name
    for kind in "file", "stem":
        if folders:
            yield kind, f"{folders[-1]}/{file}"
        yield kind, file
    if (parts := stem_and_suffix(name))[1] in (".pdf", ".txt"):
        yield "id", parts[0]


def _clues_to(document: Named) -> Iterator[tuple[str, str]]:
    yield "id", document.id
    if isinstance(path := document.meta.get("file"), str):
        *folders, file = fold(path).replace("\\", "/").split("/")
        folder = fold(str(document.meta.get("folder", ""))) or "".join(folders[-1:])
        for kind, each in ("file", file), ("stem", stem_and_suffix(file)[0]):
            yield from ((kind, each), (kind, f"{folder}/{each}"))
