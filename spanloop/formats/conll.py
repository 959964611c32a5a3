"""CoNLL: a token and its tag on each line, and an empty line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from spanloop import limits
from spanloop.errors import InputError
from spanloop.formats import losses
from spanloop.formats.input_file import InputFile
from spanloop.formats.marks import fitted
from spanloop.formats.records import Entry, Item, Problem, Record, Verdict, attempt, derived_id
from spanloop.formats.tagging import OUTSIDE, iob2_tags, marks_of, place_words, split_tag, tokenise

_NEW_DOCUMENT = "-DOCSTART-"
_STATEMENT = re.compile(r"# *([\w .-]{1,40}?) *= ?(.*)")
_TAG_HEADINGS = frozenset(["tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags", "ne"])
_PHRASE_CHUNKS = frozenset(["NP", "VP", "PP"])
_SAMPLE_LINES = 3000


class _Layout(NamedTuple):
    width: int
    token: int
    tag: int
    bare_labels: bool
    """Tags such as PER, with no B- or I-."""
    other_tags: Sequence[int]


def resembles(file: InputFile) -> bool:
    rows = _sample(file)
    layout = _layout(rows) if len(rows) > 2 or "\t" in file.opening else None
    if layout is None:
        return False
    # Short lines of prose, or a table of texts and classes, can have a column of such letters too.
    with_phrases = sum(" " in "".join(row[: layout.tag] + row[layout.tag + 1 :]) for row in rows)
    return with_phrases <= len(rows) / 4


def read(file: InputFile) -> Iterator[Item]:
    layout = _layout(_sample(file))
    if layout is None:
        file.check_decoded(file.opening)
        raise InputError(
            "no column holds tags such as O and B-PER. Each line needs a token and its tag, "
            "with a tab or a space between them."
        )
    sentence, count = _Sentence(file, layout), 0
    for number, line in enumerate(chain(file.lines(), ["\n"]), 1):
        if not line.isspace() and not line.startswith(_NEW_DOCUMENT):
            sentence.add(number, line)
        elif sentence.problem or sentence.words:
            count += 1
            yield sentence.problem or attempt(f"{file.name}:{sentence.first_line}", sentence.record, count)
            sentence = _Sentence(file, layout)


def write(entries: Iterable[Entry], labels: Sequence[str], notes: Counter[str]) -> Iterator[bytes]:
    for entry in entries:
        if entry.spans is None:
            notes["Unlabelled documents, left out since CoNLL would say that they hold no entity"] += 1
            continue
        spans = losses.without_overlaps(entry.spans, notes, "Spans that overlap another, left out")
        tokens = tokenise(entry.text, spans)
        words = [entry.text[start:end] for start, end in tokens]
        # Most readers of CoNLL split a line at any space.
        joined = [span._replace(label="_".join(span.label.split())) for span in spans]
        notes["Spans whose label has spaces, written with underscores"] += len({*joined} - {*spans})
        notes["Documents whose id, meta, fields and annotator CoNLL can't hold"] += 1
        notes["Documents whose spacing CoNLL can't hold"] += " ".join(words) != entry.text
        losses.count_attributes(entry, notes)
        lines = "".join(
            f"{word}\t{tag}\n" for word, tag in zip(words, iob2_tags(tokens, joined), strict=True)
        )
        # At the start of a file, this token would be taken for a byte-order mark.
        yield ("\n" * lines.startswith("\ufeff") + lines + "\n").encode()


class _Sentence:
    def __init__(self, file: InputFile, layout: _Layout) -> None:
        self._file, self._layout = file, layout
        self.first_line = 0
        self.words: list[str] = []
        self.problem: Problem | None = None
        self._tags: list[str] = []
        self._meta: dict[str, Any] = {}
        self._notes: list[str] = []
        self._characters = 0
        self._by_label_studio = False

    def add(self, number: int, line: str) -> None:
        if self.problem:
            return
        try:
            self._file.check_decoded(line)
            self._add(number, line)
        except InputError as error:
            self.problem = Problem(f"{self._file.name}:{number}", str(error))

    def _add(self, number: int, line: str) -> None:
        layout, cells = self._layout, _cells(line)
        tag = cells[layout.tag] if len(cells) == layout.width else ""
        if number == 1 and tag.lower() in _TAG_HEADINGS:
            return
        if not (tag == OUTSIDE or split_tag(tag)[0] or (layout.bare_labels and tag[:1].isalpha())):
            if self.words or not line.startswith("#"):  # a hashtag with a tag is a token
                raise InputError(
                    f"{line.strip()[:60]!r} should have {layout.width} columns, "
                    f"with a tag such as O or B-PER in column {layout.tag + 1}."
                )
            if statement := _STATEMENT.match(line.rstrip("\r\n")):
                self._meta[statement[1]] = statement[2]
            return
        if not self.words:
            self.first_line = number
            self._by_label_studio = cells[1:3] == ["-X-", "_"]
        self._characters += len(cells[layout.token]) + 1
        if self._characters > limits.DOCUMENT_CHARACTERS + 1:
            raise InputError(
                f"this sentence is longer than {limits.DOCUMENT_CHARACTERS:,} characters. "
                "Put an empty line after each sentence."
            )
        self.words.append(cells[layout.token])
        self._tags.append(tag)
        for column in layout.other_tags:
            if cells[column] != OUTSIDE:
                self._notes.append(f"Tags in column {column + 1}, not read since column {layout.tag + 1} was")

    def record(self, place: str, count: int) -> Record:
        text, tokens = place_words(self.words, self._meta.pop("text", None), self._notes)
        meta = self._meta | {"sentence": count}  # so that a sentence that repeats is another document
        record = Record(place, derived_id(text, meta), text, meta, notes=self._notes)
        spans = fitted(record, marks_of(tokens, self._tags))
        record.reviews = [Verdict(spans)]
        if self._by_label_studio and not spans:
            record.notes.append(
                "Sentences with only O, taken as reviewed, though Label Studio writes unreviewed tasks so too"
            )
        return record


def _cells(line: str) -> list[str]:
    line = line.rstrip(" \t\r\n")
    if "\t" not in line:
        return [cell for cell in line.split(" ") if cell]
    return [cell.strip(" ") for cell in line.split("\t")] if " " in line else line.split("\t")


def _sample(file: InputFile) -> list[list[str]]:
    rows = [
        _cells(line)
        for line in file.opening_lines[:_SAMPLE_LINES]
        if not line.isspace() and not line.startswith((_NEW_DOCUMENT, "# "))
    ]
    return rows[1:] if rows and _TAG_HEADINGS.intersection(map(str.lower, rows[0][1:])) else rows


def _layout(rows: Sequence[Sequence[str]]) -> _Layout | None:
    width, fitting = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
    if width < 2 or fitting < 0.6 * len(rows):
        return None
    columns = [Counter(column) for column in zip(*(row for row in rows if len(row) == width), strict=True)]

    def holds_tags(values: Counter[str]) -> bool:
        tags = {value: count for value, count in values.items() if split_tag(value)[0]}
        return sum(tags.values()) > 0.6 * fitting and any(tag == OUTSIDE or len(tag) > 2 for tag in tags)

    def labels(index: int) -> set[str]:
        return {label for position, label in map(split_tag, columns[index]) if position} - {""}

    def holds_bare_labels(index: int) -> bool:
        values = columns[index]
        few = 1 < len(values) <= 5 + fitting / 10
        return few and not labels(index) and values[OUTSIDE] >= 0.3 * fitting

    tagged = [index for index in range(width) if holds_tags(columns[index]) or holds_bare_labels(index)]
    if len(tagged) == width:  # one of them has to be the tokens
        tagged = tagged[1:]
    # CoNLL-2003 has phrase chunks, in the same notation, before its entities.
    entities = [index for index in tagged if not labels(index) & _PHRASE_CHUNKS] or tagged[-1:]
    if not entities:
        return None
    tag = next((index for index in entities if len(columns[index]) > 1 or labels(index)), entities[-1])
    others = [index for index in range(width) if index not in tagged]
    token = next((index for index in others if not _is_numbering(columns[index])), others[0])
    return _Layout(width, token, tag, holds_bare_labels(tag), [index for index in entities if index != tag])


def _is_numbering(values: Iterable[str]) -> bool:
    return all(value.isdecimal() for value in values)
