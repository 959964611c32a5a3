"""From a model's prediction to answers. All that this takes is in one file in the model's folder."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import TypeAdapter, ValidationError

from spanloop.errors import ModelError
from spanloop.fields import evidence
from spanloop.fields.answers import Answer
from spanloop.fields.choosing import Weights
from spanloop.fields.finding import Finder
from spanloop.fields.opinion import Opinion
from spanloop.fields.threshold import threshold
from spanloop.fields.values import Field
from spanloop.fields.voting import vote
from spanloop.spans import Prediction

FILE = "fields.json"
LEAST_PROBABILITY = evidence.LEAST_PROBABILITY


class Gain(NamedTuple):
    """How many first answers were right on unseen documents."""

    with_opinion: int
    without: int


@dataclass(frozen=True)
class Calibrated:
    """One field."""

    field: Field
    label: int
    """Its label's place among those that the model was trained with, which outlasts a renaming."""
    weights: Weights
    opinion: Opinion | None
    trials: list[tuple[float, bool]]
    """The confidence of each unseen document's answer, and whether it was right."""
    gain: Gain | None = None
    alone: "Calibrated | None" = None
    """The same without its second opinion, so that turning that off takes no training."""

    def renamed(self, name: str) -> Self:
        field = replace(self.field, name=name)
        opinion = self.opinion and replace(self.opinion, field=field)
        return replace(self, field=field, opinion=opinion, alone=self.alone and self.alone.renamed(name))


@dataclass(frozen=True)
class Answerer:
    calibrated: list[Calibrated]
    accuracy: float
    """Wanted of the answers that are given alone."""
    chosen_on: frozenset[int] = frozenset()
    """The fingerprints of held-out documents that chose the thresholds, and so may not measure them."""

    @classmethod
    def load(cls, folder: Path, labels: Collection[str]) -> "Answerer | None":
        """For those of its fields that are among `labels`. None for a model that has no such field."""
        return cls.read(folder).renamed({name: name for name in labels}) if (folder / FILE).exists() else None

    @staticmethod
    def read(folder: Path) -> "Answerer":
        try:
            return _JSON.validate_json((folder / FILE).read_bytes())
        except (OSError, ValidationError) as error:
            raise ModelError(
                f"The model in {folder} is damaged: {FILE} can't be read. Restore the folder, or train again."
            ) from error

    def to_json(self) -> str:
        return _JSON.dump_json(self).decode()

    def renamed(self, names: Mapping[str, str]) -> "Answerer | None":
        """Fields that are not named are left out."""
        kept = [each.renamed(names[each.field.name]) for each in self.calibrated if each.field.name in names]
        return replace(self, calibrated=kept) if kept else None

    @cached_property
    def fields(self) -> dict[str, Field]:
        return {each.field.name: each.field for each in self.calibrated}

    @cached_property
    def thresholds(self) -> dict[str, float | None]:
        return {each.field.name: threshold(each.trials, self.accuracy) for each in self.calibrated}

    def is_sure(self, name: str, confidence: float) -> bool:
        least = self.thresholds.get(name)
        return least is not None and confidence >= least

    def answer(self, text: str, prediction: Prediction) -> dict[str, Answer]:
        """The prediction must hold every span above `LEAST_PROBABILITY`."""
        finder, spans = Finder(text), prediction.suggestions + prediction.alternatives
        answers = {}
        for each in self.calibrated:
            votes = vote(each.field, finder, spans)
            answer = evidence.gather_evidence(each.field, finder, votes, each.opinion).weigh(each.weights)
            answers[each.field.name] = replace(answer, sure=self.is_sure(each.field.name, answer.confidence))
        return answers


_JSON = TypeAdapter(Answerer)
