"""PubTator: a title, an abstract and a line for each mention, all beginning with the article's id."""

import re
from collections.abc import Iterator, Sequence

from spanloop import limits
from spanloop.errors import InputError
from spanloop.formats.input_file import InputFile
from spanloop.formats.marks import RELATIONS, Mark, fitted
from spanloop.formats.records import Item, Problem, Record, Verdict, attempt

TITLE = re.compile(r"([^\s|]{1,100})\|t\|(.*)")
_ABSTRACT = re.compile(r"([^\s|]+)\|a\|(.*)")
_MENTION = re.compile(r"(\S+)\t(\d{1,15})\t(\d{1,15})\t([^\t]*)\t([^\t]+)\t?([^\t]*)\t?(.*)")
_RELATION = re.compile(r"(\S+)\t\D[^\t]*\t[^\t]+\t.+")


def read(file: InputFile) -> Iterator[Item]:
    article: list[tuple[int, str]] = []
    characters = 0
    for number, line in enumerate(file.lines(), 1):
        if line.isspace():
            continue
        line = line.lstrip("\ufeff").rstrip("\r\n")
        if article and TITLE.match(line):
            yield _article(file, article)
            article, characters = [], 0
        article.append((number, line))
        characters += len(line)
        if characters > limits.LINE_CHARACTERS:
            raise InputError(f"the article at line {article[0][0]} is too long. Is this a PubTator file?")
    if article:
        yield _article(file, article)


def _article(file: InputFile, lines: Sequence[tuple[int, str]]) -> Record | Problem:
    key = lines[0][1].partition("|")[0]
    passages: list[str] = []
    marks: list[Mark] = []
    relations = 0
    for number, line in lines:
        try:
            file.check_decoded(line)
            match = (
                (_MENTION.match(line) or _ABSTRACT.match(line) or _RELATION.match(line))
                if passages
                else TITLE.match(line)
            )
            if not match or match[1] != key:
                raise InputError(
                    f"{line[:60]!r} is not this article's title (ID|t|text), abstract (ID|a|text) "
                    "or mention (ID, start, end, text and type, with tabs between them)."
                )
        except InputError as error:
            return Problem(f"{file.name}:{number}", str(error))
        if match.re is _MENTION:
            further = {"concept": match[6].strip(), "parts": match[7].strip()}
            attributes = {name: value for name, value in further.items() if value}
            marks.append(Mark(int(match[2]), int(match[3]), match[5], match[4], attributes))
        elif match.re is _RELATION:
            relations += 1
        else:
            passages.append(match[2])

    place = f"{file.name}:{lines[0][0]}"
    record = attempt(place, _record, key, passages, marks, file)
    if isinstance(record, Problem):
        # Some corpora count a space after the title, and some editors add one. The mentions show which.
        trimmed = attempt(place, _record, key, [each.rstrip() for each in passages], marks, file)
        record = trimmed if isinstance(trimmed, Record) else record
    if isinstance(record, Record):
        record.notes += [RELATIONS] * relations
    return record


def _record(place: str, key: str, passages: list[str], marks: list[Mark], file: InputFile) -> Record:
    record = Record(place, key, " ".join(filter(None, passages)))
    if marks:
        record.reviews = [Verdict(fitted(record, marks, file.options.offsets))]
    else:
        record.notes.append("Articles with no mentions, imported as unlabelled since they may be unreviewed")
    return record
