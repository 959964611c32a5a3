"""Plain text: a file is one document, or each of its lines is."""

from collections.abc import Iterator

from spanloop import limits
from spanloop.errors import InputError
from spanloop.formats.input_file import InputFile
from spanloop.formats.records import Item, Record, attempt, derived_id

NOT_TEXT = "holds NUL bytes, so it is not text, or is UTF-16 without a mark (--encoding utf-16le)."


def read(file: InputFile) -> Iterator[Item]:
    if not file.options.lines:
        yield whole(file)
        return
    for number, line in enumerate(file.lines(), 1):
        if not line.isspace():
            yield attempt(f"{file.name}:{number}", _line, file, line)


def whole(file: InputFile) -> Record:
    if "\0" in file.opening:  # a picture would otherwise be blamed on its encoding
        raise InputError(NOT_TEXT)
    kept = []
    characters = 0
    for number, line in enumerate(file.lines(), 1):
        try:
            _check_text(file, line)
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
        kept.append(line)
        characters += len(line)
        if characters > limits.DOCUMENT_CHARACTERS:
            raise InputError(
                f"longer than {limits.DOCUMENT_CHARACTERS:,} characters, the most for one document. "
                "Split the file, or make each line a document (--lines, or the box on the upload page)."
            )
    return _record(file.name, file, "".join(kept))


def _line(place: str, file: InputFile, line: str) -> Record:
    _check_text(file, line)
    return _record(place, file, line.rstrip("\r\n"))


def _record(place: str, file: InputFile, text: str) -> Record:
    meta = {"file": file.base_name}
    return Record(place, derived_id(text, meta), text, meta)


def _check_text(file: InputFile, line: str) -> None:
    if "\0" in line:
        raise InputError(NOT_TEXT)
    file.check_decoded(line)
