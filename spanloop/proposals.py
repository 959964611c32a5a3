"""The suggestions and alternatives that a person is shown with a document."""

from collections.abc import Collection, Mapping
from typing import Any, Self

from pydantic import BaseModel
from sqlalchemy import Connection

from spanloop import memory
from spanloop.attributes import values_in
from spanloop.evaluation import ENOUGH_SPANS
from spanloop.overlaps import apart_from
from spanloop.reviews import Detail
from spanloop.spans import Span, Suggestion
from spanloop.store import models, phrases, predictions
from spanloop.store.attributes import SuggestedValues
from spanloop.store.documents import Document
from spanloop.store.labels import LabelSet
from spanloop.store.models import Model
from spanloop.suggesting import combine


class ShownSpan(BaseModel, extra="allow"):
    """Each attribute that has a value is a further key."""

    start: int
    end: int
    label: str


class Proposal(ShownSpan):
    confidence: float | None
    source: str
    by: str | None = None


class Proposals(BaseModel):
    suggestions: list[Proposal] = []
    alternatives: list[Proposal] = []
    model: int | None = None

    def only(self, names: Collection[str]) -> Self:
        kept = {part: [each for each in getattr(self, part) if each.label in names] for part in _PARTS}
        return self.model_copy(update=kept)

    def frozen(self, label_set: LabelSet) -> dict[str, Any]:
        """For storing. Labels go by id, so they may be renamed meanwhile."""
        stored = self.model_dump()
        for part in _PARTS:
            stored[part] = [each | {"label": label_set.ids[each["label"]]} for each in stored[part]]
        return stored

    @classmethod
    def thawed(cls, stored: dict[str, Any], label_set: LabelSet) -> Self:
        named = {
            part: [each | {"label": label_set.names[each["label"]]} for each in stored[part]]
            for part in _PARTS
        }
        return cls.model_validate(stored | named).only(label_set.all)


_PARTS = ("suggestions", "alternatives")


def propose(connection: Connection, label_set: LabelSet, document: Document) -> Proposals:
    if document.held_out:
        return Proposals()
    stored = predictions.of_documents(connection, label_set, [document.id])[document.id]
    number = next((source.model for source in stored if source.model), None)
    model = models.by_number(connection, label_set.project_id, number) if number else None
    trained_version = model.data_version if model else -1
    remembered = memory.recall(document.text, lambda leads: phrases.with_leads(connection, label_set, leads))
    values = SuggestedValues(connection, label_set.attributes, document.id, _guessed_by(model))
    final = document.final
    # What someone has confirmed is shown too, or this review would dispute it unseen.
    confirmed = {
        span: final.details[span] for span in final.known.spans if span.label not in final.known.covered
    }
    suggestions, alternatives = (
        [Proposal(**each._asdict(), **values.of(each)) for each in part]
        for part in _around(confirmed, final.known.rejected, *combine(stored, remembered, trained_version))
    )
    suggestions += from_reviews(confirmed, label_set)
    suggestions.sort(key=lambda each: each.start)
    return Proposals(suggestions=suggestions, alternatives=alternatives, model=number)


def _guessed_by(model: Model | None) -> list[str]:
    """The attributes on which it was measured to add nothing. People would accept its values all the same."""
    return [
        name
        for name, figures in (model.scores.get("attributes", {}) if model else {}).items()
        if figures["spans"] >= ENOUGH_SPANS and figures["accuracy"] <= figures["baseline"] < 1
    ]


def from_reviews(spans: Mapping[Span, Detail], label_set: LabelSet) -> list[Proposal]:
    return [
        Proposal.model_validate(
            Suggestion(*span, None, "review")._asdict() | values_in(detail.attributes, label_set.attributes)
        )
        for span, detail in spans.items()
    ]


def _around(
    confirmed: Collection[Span],
    rejected: Collection[Span],
    suggestions: list[Suggestion],
    alternatives: list[Suggestion],
) -> tuple[list[Suggestion], list[Suggestion]]:
    """Without what is already decided. A suggestion that meets a confirmed span becomes an alternative."""
    decided = {*confirmed, *rejected}
    if not decided:
        return suggestions, alternatives
    clear = dict.fromkeys(apart_from(suggestions, confirmed))
    met = [each for each in suggestions if each not in clear]
    return (
        [each for each in clear if each.span not in decided],
        [each for each in [*met, *alternatives] if each.span not in decided],
    )
