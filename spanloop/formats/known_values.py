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
OWN_SEPARATOR = "; "
"""What stands there between the values of a field that has many."""
MODEL_ANSWERS = "a model's answers, which nobody may have checked"

_FILE_COLUMN = re.compile(r"(?:file|pdf)(?:[ _-]?(?:name|path|file))?|path")
_ID_COLUMN = re.compile(r"(?:doc(?:ument)?[ _-]?)?id|document(?:[ _-]?name)?")
_ROW_NUMBERS = ("column 1", "unnamed: 0")  # pandas writes them under no name, and reads that back so
_NO_FIELDS = frozenset(["text", "spans", "meta", "annotator", OWN_DOUBTS, *_ROW_NUMBERS])
_NOT_GIVEN = re.compile(r"\s*(?:(?i:#?n/a)|NaN|nan|#[A-Z/0]{3,}[!?])\s*")  # or a formula's error: #DIV/0!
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


def answered_columns(names: Sequence[str]) -> list[str]:
    """The fields of a sheet of answers. Any other sheet has none."""
    present = set(names)
    return [name for name in names if all(name + remark in present for remark in OWN_REMARKS)]


def is_special(cell: str) -> bool:
    """Whether a cell that holds this text would be read as something else."""
    return (
        plain_key(cell) == "null" or bool(_NOT_GIVEN.fullmatch(cell)) or cell.lstrip().startswith(("[", "{"))
    )


def key_columns(file: InputFile, names: Sequence[str]) -> list[str]:
    """File names come before ids, since a sheet's ids may be its own row numbers."""
    wanted = file.options.key_column
    if wanted and find_key(names, wanted) is None:
        raise InputError(
            f"there is no column {wanted!r} (its columns: {', '.join(map(repr, names[:20]))}). "
            "Name the one that holds the id or file name (--key-column, or the choice on the upload page)."
        )
    keys = sorted(filter(is_key, names), key=lambda name: not _FILE_COLUMN.fullmatch(plain_key(name)))
    return [str(find_key(names, wanted)), *keys] if wanted else keys or list(names[:1])


def read_row(place: str, given: dict[str, Any], keys: Sequence[str], file: InputFile) -> KnownValues:
    """`given` holds no blank cell. Its values stand under `fields`, or else beside its keys."""
    file.detected.format = TITLE
    names = [str(given[key]).strip() for key in keys if given.get(key) not in (None, "")]
    if not names:
        raise InputError(f"nothing under {keys[0]!r} says which document this is about. Fill it in.")
    if given.get("source") == "model" and "fields" in given:
        raise InputError(f"this holds {MODEL_ANSWERS}. To correct them, use `spanloop predict --sheet`.")
    if isinstance(inner := given.get("fields"), dict):
        cells = inner
    elif inner is None:
        cells = {
            name: _cell(cell, file.options.value_separator)
            for name, cell in given.items()
            if name not in keys
            and plain_key(name) not in _NO_FIELDS
            and not (isinstance(cell, str) and _NOT_GIVEN.fullmatch(cell))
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


_Clue = tuple[str, str]
"""What a name is taken for (an id, a file, its stem or its folder), and the name."""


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
    paths: dict[_Clue, set[tuple[str, ...]]] = defaultdict(set)
    for row in rows:
        if folders := _folders(row.names[0]):
            sought.add(("folder", folders[-1]))
            for clue in _clues_in(row.names[0]):
                paths[clue].add(folders)
    found: dict[_Clue, set[str]] = defaultdict(set)
    for document in documents:
        for clue in sought.intersection(_clues_to(document)):
            found[clue].add(document.id)

    def meant_by(name: str, *others: str) -> set[str]:
        clues = [clue for clue in _clues_in(name) if len(paths.get(clue, ())) < 2]
        # A folder that the project does not know may have been renamed. One that it knows rules out the rest.
        if (folders := _folders(name)) and ("folder", folders[-1]) in found:
            clues = [(kind, text) for kind, text in clues if kind == "id" or "/" in text]
        first = next((found[clue] for clue in clues if clue in found), set())
        by_id = {key for other in others for key in found.get(("id", other), ())}
        return (first & by_id or first) if first else by_id

    matches = Matches({}, [])
    for row in rows:
        meant = meant_by(*row.names)
        if len(meant) == 1:
            _gather(matches.values.setdefault(min(meant), {}), row.values)
            continue
        cause = (
            f"{len(meant):,} documents come from a file named {row.names[0]!r}. "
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


def _parts(path: str) -> list[str]:
    return fold(path).replace("\\", "/").split("/")


def _folders(path: str) -> tuple[str, ...]:
    return tuple(_parts(path)[:-1])


def _clues_in(name: str) -> Iterator[_Clue]:
    """The surest first."""
    *folders, file = _parts(name)
    yield "id", name
    for kind in "file", "stem":
        if folders:
            yield kind, f"{folders[-1]}/{file}"
        yield kind, file
    if (parts := stem_and_suffix(name))[1] in (".pdf", ".txt"):
        yield "id", parts[0]


def _clues_to(document: Named) -> Iterator[_Clue]:
    yield "id", document.id
    if isinstance(path := document.meta.get("file"), str):
        *folders, file = _parts(path)
        folder = fold(str(document.meta.get("folder", ""))) or "".join(folders[-1:])
        yield "folder", folder
        for kind, each in ("file", file), ("stem", stem_and_suffix(file)[0]):
            yield from ((kind, each), (kind, f"{folder}/{each}"))
