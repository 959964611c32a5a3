"""Plain text: a file is one document, or each of its lines is."""

from collections.abc import Iterable, Iterator

from spanloop import limits
from spanloop.errors import InputError
from spanloop.formats.records import Problem, Record, derived_id
from spanloop.formats.source import Source


def read_whole(source: Source, lines: Iterable[str]) -> Iterator[Record | Problem]:
    kept = []
    characters = 0
    for number, line in enumerate(lines, 1):
        if problem := _not_text(source, number, line):
            yield problem
            return
        kept.append(line)
        characters += len(line)
        if characters > limits.DOCUMENT_CHARACTERS:
            yield Problem(
                source.name,
                f"longer than {limits.DOCUMENT_CHARACTERS:,} characters, the most for one document. "
                "Split the file, or make each line a document (--lines, or the box on the upload page).",
            )
            return
    yield _record(source, source.name, "".join(kept))


def read_lines(source: Source, lines: Iterable[str]) -> Iterator[Record | Problem]:
    for number, line in enumerate(lines, 1):
        if not line.isspace():
            yield _not_text(source, number, line) or _record(
                source, f"{source.name}:{number}", line.rstrip("\r\n")
            )


def _record(source: Source, place: str, text: str) -> Record:
    meta = {"file": source.name.rpartition("/")[2]}
    return Record(place, derived_id(text, meta), text, meta)


def _not_text(source: Source, number: int, line: str) -> Problem | None:
    place = f"{source.name}:{number}"
    try:
        source.check_decoded(line)
    except InputError as error:
        return Problem(place, str(error))
    if "\0" in line:
        return Problem(
            place, "holds NUL bytes, so it is not text, or is UTF-16 without a mark (--encoding utf-16le)."
        )
    return None
