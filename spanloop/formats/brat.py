"""brat's standoff format: a `.ann` of annotations beside the `.txt` that they point into."""

import re
from collections.abc import Iterator
from typing import Any

from spanloop.errors import InputError
from spanloop.formats import plain
from spanloop.formats.input_file import InputFile
from spanloop.formats.marks import RELATIONS, SPAN_KEYS, Mark, fitted
from spanloop.formats.records import Item, Problem, Verdict, foreign_author

SPAN = re.compile(r"(T\w+)\t(\S+) (\d{1,15}) (\d{1,15})((?:;\d+ \d+)*) *(?:\t(.*)|$)", re.MULTILINE)
_ABOUT_ANOTHER = re.compile(r"([AMN#])\w*\t(\S+) (\S+) ?([^\t]*)\t?(.*)")
_UNKEPT = {"R": RELATIONS, "*": RELATIONS, "E": "Events, which can't be kept, though their triggers are"}


def read(file: InputFile) -> Iterator[Item]:
    if file.annotated_text is None:
        raise InputError(f"brat annotations need their text. Import {file.stem}.txt along with them.")
    try:
        record = plain.whole(file.annotated_text)
    except InputError as error:
        yield Problem(file.annotated_text.name, str(error))
        return
    record.place = file.name
    marks: dict[str, Mark] = {}
    remarks: list[tuple[str, str, Any]] = []
    for number, line in enumerate(file.lines(), 1):
        line = line.rstrip("\r\n")
        try:
            file.check_decoded(line)
            if span := SPAN.match(line):
                if span[1] in marks:
                    raise InputError(f"{span[1]} is defined twice. Give each annotation its own id.")
                if span[5]:
                    record.notes.append("Discontinuous spans, which can't be kept")
                else:
                    marks[span[1]] = Mark(int(span[3]), int(span[4]), span[2], span[6] or None)
            elif about := _ABOUT_ANOTHER.match(line):
                kind, name, target, value, comment = about.groups()
                remarks.append((target, name, comment if kind == "#" else value.strip() or True))
            elif line[:1] in _UNKEPT and "\t" in line:
                record.notes.append(_UNKEPT[line[0]])
            elif line.strip():
                raise InputError(
                    f"{line[:60]!r} is not a brat annotation, such as 'T1<tab>Person 0 3<tab>Ada'."
                )
        except InputError as error:
            yield Problem(f"{file.name}:{number}", str(error))
            return

    for target, name, value in remarks:
        attributes = dict(marks[target].attributes or {}) if target in marks else None
        if attributes is None or name in attributes or name in SPAN_KEYS:
            record.notes.append("brat attributes and notes that can't be kept with a span")
        else:
            marks[target] = marks[target]._replace(attributes=attributes | {name: value})
    if marks:
        # Folders that hold the same documents are, as a rule, one for each annotator.
        author = file.telling_folder and foreign_author("brat", file.telling_folder.rpartition("/")[2])
        record.reviews = [Verdict(fitted(record, list(marks.values()), file.options.offsets), author or None)]
    else:
        record.notes.append(
            "brat documents with no spans, imported as unlabelled since they may be unreviewed"
        )
    yield record
