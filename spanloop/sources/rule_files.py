"""Word lists, pattern files and label mappings, as people save or type them."""

import csv
import io
from collections.abc import Iterable, Iterator

import webencodings
from pydantic import TypeAdapter, ValidationError

from spanloop import limits
from spanloop.errors import InputError
from spanloop.sources.definitions import LONGEST_ENTRY, MOST_ENTRIES, Pattern

LARGEST_FILE_BYTES = limits.REQUEST_BYTES
_EXAMPLE = '{"label": "LOC", "pattern": [{"LOWER": "oslo"}]}'
_PATTERN_LIST = TypeAdapter(list[Pattern])


def decoded(data: bytes, name: str) -> str:
    if len(data) > LARGEST_FILE_BYTES:
        raise InputError(
            f"{name} is larger than {LARGEST_FILE_BYTES // 1024**2} MB. Split it in two sources."
        )
    text: str = webencodings.decode(data, "utf-8")[0]
    if "\ufffd" in text or "\0" in text:
        raise InputError(f"{name} is not UTF-8 text. Save it as plain text in UTF-8.")
    return text


def entries_in(text: str, name: str = "the list") -> list[str]:
    """One on each line, or in each row of a CSV file with one column."""
    lines = _single_cells(text, name) if name.lower().endswith(".csv") else _lines(text)
    entries: dict[str, None] = {}
    for number, line in lines:
        if len(line) > LONGEST_ENTRY or "\t" in line:
            raise InputError(
                f"{name}:{number}: this line has several columns, or over {LONGEST_ENTRY} characters. "
                "Put one word or phrase on each line."
            )
        entries[line] = None
        if len(entries) > MOST_ENTRIES:
            raise InputError(f"{name} has more than {MOST_ENTRIES:,} entries. Split it in two sources.")
    return list(entries)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if line := line.strip():
            yield number, line


def _single_cells(text: str, name: str) -> Iterator[tuple[int, str]]:
    # With commas between cells, a semicolon is rare. With semicolons, every row has one.
    delimiter = ";" if all(";" in line for _, line in _lines(text)) else ","
    if text.startswith("sep="):  # Excel's way to name it
        delimiter, text = text[4:5].strip() or "\t", text[5:]
    rows = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter)
    try:
        for row in rows:
            cells = [" ".join(cell.split()) if "\n" in cell else cell.strip() for cell in row if cell.strip()]
            if len(cells) > 1:
                raise InputError(
                    f"{name}:{rows.line_num}: this row has several columns. Keep only the column of phrases, "
                    "or save it as .txt if the separator is part of the phrase."
                )
            yield from ((rows.line_num, cell) for cell in cells)
    except csv.Error as error:
        raise InputError(f"{name}:{rows.line_num}: {error}.") from None


def patterns_in(text: str, name: str = "the patterns") -> list[Pattern]:
    """JSON Lines, as spaCy's entity ruler and Prodigy write them, or one JSON array."""
    place = name
    try:
        if text.lstrip().startswith("["):
            patterns = _PATTERN_LIST.validate_json(text)
        else:
            patterns = []
            for number, line in _lines(text):
                place = f"{name}:{number}"
                patterns.append(Pattern.model_validate_json(line))
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(
            f"{part}: " for part in first["loc"][:2] if "[" not in str(part) and "-" not in str(part)
        )
        raise InputError(f"{place}: {where}{first['msg']}. A pattern looks like {_EXAMPLE}.") from None
    if not patterns:
        raise InputError(f"There is no pattern in {name}. A pattern looks like {_EXAMPLE}.")
    return patterns


def mapping_in(typed: Iterable[str]) -> dict[str, str]:
    """`PERSON=PER, GPE=LOC`. A name alone stands for itself."""
    mapping: dict[str, str] = {}
    for pair in (pair for text in typed for pair in text.replace("\n", ",").split(",") if pair.strip()):
        own, equals, label = (part.strip() for part in pair.partition("="))
        label = label if equals else own
        if not own or not label:
            raise InputError(f"{pair.strip()!r} lacks a label. Write THEIRS=OURS, as in PERSON=PER.")
        if mapping.setdefault(own, label) != label:
            raise InputError(f"{own} is mapped to both {mapping[own]} and {label}. Choose one.")
    return mapping
