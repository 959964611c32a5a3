"""A document's answer for one field."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypedDict


class Candidate(NamedTuple):
    value: str | None
    """Normalised. None is "not present"."""
    text: str | None
    """As the document has it, at the likeliest place."""
    confidence: float
    start: int | None = None
    end: int | None = None


@dataclass(frozen=True, slots=True)
class Answer:
    candidates: tuple[Candidate, ...]
    """The first answer, then the runners-up."""
    given: int
    """How many candidates make up the first answer: one, unless the field has many values."""
    confidence: float
    """That the first answer is right, and whole."""
    sure: bool = False
    many: bool = False

    @property
    def first(self) -> tuple[Candidate, ...]:
        return self.candidates[: self.given]

    @property
    def second(self) -> tuple[Candidate, ...] | None:
        """The next best answer. Of many values, it adds or drops the one that is most in doubt."""
        if not self.many:
            return self.candidates[1:2] or None
        values = [candidate for candidate in self.candidates if candidate.value is not None]
        if not values:
            return None
        doubted = min(values, key=lambda candidate: abs(candidate.confidence - 0.5))
        return tuple(each for each in values if (each in self.first) != (each is doubted))

    @property
    def shown(self) -> tuple[Candidate, ...]:
        """In a list of many values a runner-up would pass for one of them, so it is left out."""
        return self.first if self.sure or self.many else self.candidates[:2]


class ShownValue(TypedDict):
    value: str | None
    text: str | None
    confidence: float


def as_json(answers: Mapping[str, Answer]) -> dict[str, list[ShownValue]]:
    return {
        name: [
            {"value": each.value, "text": each.text, "confidence": each.confidence} for each in answer.shown
        ]
        for name, answer in answers.items()
    }
