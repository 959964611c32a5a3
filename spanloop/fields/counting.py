"""How many known values are found in their texts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from spanloop.fields.finding import Finder
from spanloop.fields.values import Field, known_values
from spanloop.store.documents import Document
from spanloop.wording import counted

_MISSES_KEPT = 20


@dataclass(frozen=True)
class Miss:
    id: str | int
    document: int
    value: str


@dataclass
class Found:
    values: int = 0
    found: int = 0
    absent: int = 0
    """Documents in which the field is known to be absent."""
    misses: list[Miss] = field(default_factory=list)
    """The first few."""


def count_found(fields: Mapping[str, Field], documents: Iterable[Document]) -> dict[str, Found]:
    """The pieces of a split document count as one: a value is found if any of them has it."""
    counts = {name: Found() for name in fields}
    missing: dict[tuple[str, str | int, str], Miss | None] = {}
    for document in documents:
        finder, source = Finder(document.text), document.piece["of"] if document.piece else document.key
        for name, given in (document.fields or {}).items():
            values = known_values(fields[name], given) if name in fields else None
            if values == () and (not document.piece or document.piece["number"] == 1):
                counts[name].absent += 1
            for value in values or ():
                missing.setdefault((name, source, value.key), Miss(source, document.id, value.shown))
                if finder.find(fields[name], value):
                    missing[name, source, value.key] = None
    for (name, *_), miss in missing.items():
        own = counts[name]
        own.values += 1
        own.found += miss is None
        if miss and len(own.misses) < _MISSES_KEPT:
            own.misses.append(miss)
    return counts


def described(of_field: Field, found: Found) -> str:
    absent = f"; absent from {counted(found.absent, 'document')}" if found.absent else ""
    return (
        f"{of_field.name} ({of_field.type}{', many' if of_field.many else ''}): "
        f"{found.found:,} of {counted(found.values, 'known value')} found in the text{absent}."
    )
