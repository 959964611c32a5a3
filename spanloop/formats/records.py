"""What every reader gives and every writer takes."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from spanloop.spans import Span, Suggestion


@dataclass(slots=True)
class Record:
    place: str
    """Where it was read, as `file:line`."""
    id: str | int
    text: str
    meta: dict[str, Any] = field(default_factory=dict)
    spans: dict[Span, Mapping[str, Any] | None] | None = None
    """A finished review: each span with its further keys. None if it is unlabelled."""
    suggestions: list[Suggestion] | None = None
    fields: dict[str, Any] | None = None
    notes: list[str] = field(default_factory=list)
    """What the reader mended or set aside, an entry for each time, to be counted."""


class Problem(NamedTuple):
    """A record that can't be used."""

    place: str
    cause: str

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


def derived_id(text: str, meta: Mapping[str, Any]) -> str:
    """The id of a record that has none. Stored ids depend on it, so it must never change."""
    content = json.dumps([text, meta], sort_keys=True) if meta else json.dumps([text])
    return hashlib.blake2b(content.encode(), digest_size=10).hexdigest()
