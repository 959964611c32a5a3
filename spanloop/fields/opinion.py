"""The second opinion: the values already known, the cue words, and the project's rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rapidfuzz import fuzz, process

from spanloop.fields import cues
from spanloop.fields.cues import Cues, Sighting
from spanloop.fields.finding import Finder
from spanloop.fields.values import Field, Value
from spanloop.fields.voting import Tally, tally
from spanloop.sources.field_rules import rule_reader

_MOST_KNOWN = 20_000
_LEAST_LIKENESS = 90
"""Out of 100: about one letter in ten may differ."""


@dataclass(frozen=True)
class Opinion:
    field: Field
    known: dict[str, str]
    """The spelling of a text field's known values, by key."""
    cues: Cues
    rules: list[dict[str, Any]]

    def cued(self, finder: Finder) -> dict[str, Tally]:
        return tally(self.cues.weigh(self.field, finder).items())

    def ruled(self, finder: Finder) -> dict[str, Tally]:
        hits = self._read_rules(finder.text) if self.rules else []
        return tally((mention, 1) for hit in hits if (mention := finder.value_at(self.field, *hit)))

    def respelt(self, value: Value) -> Value | None:
        """The known value that this one nearly is, as when a scan has misread a letter."""
        if value.key in self.known:
            return None
        nearest = process.extractOne(
            value.key, self.known.keys(), scorer=fuzz.ratio, score_cutoff=_LEAST_LIKENESS
        )
        return Value(nearest[0], self.known[nearest[0]]) if nearest else None

    @cached_property
    def _read_rules(self) -> Callable[[str], list[tuple[int, int]]]:
        return rule_reader(self.rules, self.field)


def form_opinion(field: Field, sightings: Sequence[Sighting], rules: list[dict[str, Any]]) -> Opinion:
    known = dict(cues.commonest(sightings, _MOST_KNOWN)) if field.type == "text" else {}
    return Opinion(field, known, cues.learn(field, sightings), rules)
