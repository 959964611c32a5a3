"""What every reader gives, and every writer takes."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from spanloop import limits
from spanloop.errors import InputError
from spanloop.pdfs.pages import Pdf
from spanloop.reviews import Origin, Status
from spanloop.spans import Span, Suggestion

Spans = dict[Span, Mapping[str, Any] | None]
"""Each span with its further keys, such as a sentiment or a concept id."""


@dataclass(slots=True)
class Verdict:
    """One person's word on a record."""

    spans: Spans
    author: str | None = None
    status: Status = "done"
    covered: Sequence[str] | Literal["all"] | None = "all"
    rejected: list[Span] = field(default_factory=list)
    origins: dict[Span, Origin] = field(default_factory=dict)
    ruling: bool = False
    comment: str = ""


class Piece(BaseModel, strict=True):
    """Where a document stood in the longer one that it was cut from."""

    of: str | int
    number: int = Field(ge=1)
    count: int = Field(ge=1)
    start: int = Field(ge=0)
    before: str
    after: str
    """The whitespace around it, so that joining gives back the very text."""
    fingerprint: str = Field(pattern=r"^[0-7]?[0-9a-f]{1,15}$")
    """The whole text's, in hexadecimal. It settles the held-out set and the split for all its pieces."""


class ProjectSetup(BaseModel, strict=True):
    labels: list[str]
    guidelines: str = ""
    attributes: dict[str, list[str]] = {}


@dataclass(slots=True)
class Record:
    """What a reader gives. Its spans fit its text."""

    place: str
    """Where it was read, as `file:line`."""
    id: str | int
    text: str
    meta: dict[str, Any] = field(default_factory=dict)
    reviews: list[Verdict] = field(default_factory=list)
    """Oldest first. With none, it is unlabelled."""
    suggestions: list[Suggestion] | None = None
    suggestion_keys: Spans = field(default_factory=dict)
    """The further keys that its suggestions came with."""
    fields: dict[str, Any] | None = None
    notes: list[str] = field(default_factory=list)
    """What the reader mended or set aside, an entry for each time, to be counted."""
    held_out: bool = False
    piece: Piece | None = None
    setup: ProjectSetup | None = None
    pdf: Pdf | None = None
    warnings: list[str] = field(default_factory=list)
    """What it lacks. These are told with its place, not counted."""


@dataclass(slots=True)
class Entry:
    """What a writer takes."""

    id: str | int
    text: str
    meta: dict[str, Any]
    spans: Spans | None
    """Complete and in order, and they may overlap. None if the document must not go out as reviewed."""
    fields: dict[str, Any] | None = None
    annotator: str | None = None
    """With an entry for each annotator: their name, if any. A document's entries follow each other."""
    own_keys: dict[str, Any] | None = None
    """Further keys for Spanloop's own JSON Lines. Other formats leave them out."""


class Problem(NamedTuple):
    """A record that can't be used."""

    place: str
    cause: str

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


class Refusal(Problem):
    """A PDF that can't be used. Nobody can mend one as they would a line, so it does not stop the others."""


class KnownValues(NamedTuple):
    """Values for a document whose text comes from elsewhere."""

    place: str
    names: Sequence[str]
    """Its id, or its file's name, or both."""
    values: dict[str, Any]


class Note(NamedTuple):
    """Something that a reader set aside outside any record. It is counted with a neighbouring record."""

    text: str


Item = Record | Problem | Note | KnownValues


def attempt(place: str, build: Callable[..., Record], *arguments: Any) -> Record | Problem:
    """`build(place, *arguments)`, or else what is wrong there, so that reading can go on."""
    try:
        return build(place, *arguments)
    except InputError as error:
        return Problem(place, str(error))


def piece_id(source_id: str | int, number: int) -> str:
    return f"{source_id}#{number}"


def foreign_author(tool: str, user: object) -> str:
    """An account name for another tool's user, which can't be mistaken for an account made here."""
    name = f"{tool} {''.join(filter(str.isprintable, str(user))).strip()}"
    if len(name) <= limits.NAME_CHARACTERS:
        return name
    return f"{name[: limits.NAME_CHARACTERS - 9]}…{derived_id(name, {})[:8]}"


def derived_id(text: str, meta: Mapping[str, Any]) -> str:
    """The id of a record that has none. Stored ids depend on it, so it must never change."""
    content = json.dumps([text, meta], sort_keys=True) if meta else json.dumps([text])
    return hashlib.blake2b(content.encode(), digest_size=10).hexdigest()
