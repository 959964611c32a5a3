"""Learning how far to trust the vote, from predictions for documents that the model has not seen."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from spanloop.fields.answering import Calibrated, Gain
from spanloop.fields.cases import Case
from spanloop.fields.choosing import Question, Weights, fit
from spanloop.fields.cues import Sighting
from spanloop.fields.evidence import Evidence, as_a_list, gather_evidence, prior_weights
from spanloop.fields.finding import Finder
from spanloop.fields.opinion import Opinion, form_opinion
from spanloop.fields.scoring import Outcome, judge
from spanloop.fields.values import Field, Value
from spanloop.fields.voting import vote
from spanloop.spans import Suggestion
from spanloop.text import fingerprint

_FOLDS = 5
_STIFFNESS = 2.0


class Unseen(NamedTuple):
    case: Case
    spans: Sequence[Suggestion]
    """From a model that was not trained on it."""


class _Trial(NamedTuple):
    fold: int
    truth: tuple[Value, ...]
    evidence: Evidence


class _Fit(NamedTuple):
    weights: Weights
    outcomes: list[Outcome]
    """Each from weights that were fitted without its document."""

    @property
    def right(self) -> int:
        return sum(outcome.exact for outcome in self.outcomes)

    @property
    def points(self) -> int:
        """Two for a right first answer, and one for a right second, which an unsure field shows too."""
        return sum(outcome.exact + outcome.in_two for outcome in self.outcomes)

    @property
    def trials(self) -> list[tuple[float, bool]]:
        return sorted((outcome.confidence, outcome.exact) for outcome in self.outcomes)

    @property
    def squared_error(self) -> float:
        return math.fsum((each.confidence - each.exact) ** 2 for each in self.outcomes)

    def beats(self, other: "_Fit") -> bool:
        """By more points or, with as many, by confidences that save the error of a coin toss."""
        return (self.points, -self.squared_error - 0.5**2) > (other.points, -other.squared_error)


class Teacher:
    """What the training documents say of one field."""

    def __init__(self, field: Field, training: Sequence[Case], rules: list[dict[str, Any]]) -> None:
        cases = [case for case in training if field.name in case.truths]
        self.field = field
        self._sightings = [Sighting(Finder(case.text), case.truths[field.name]) for case in cases]
        self._folds = [_fold(case.text) for case in cases]
        self._rules = rules
        self.documents = len(cases)
        self.opinion = form_opinion(field, self._sightings, rules)

    def calibrate(
        self, label: int, unseen: Sequence[Unseen], *, second_opinion: bool, on_step: Callable[[], None]
    ) -> Calibrated:
        """The second opinion is kept only if answers are better with it."""
        field = self.field
        alone: list[_Trial] = []
        seconded: list[_Trial] = []
        known = [(case, spans, _fold(case.text)) for case, spans in unseen if field.name in case.truths]
        for fold in sorted({fold for *_, fold in known}):
            on_step()
            opinion = self._opinion_without(fold) if second_opinion else None
            for case, spans, _ in (each for each in known if each[2] == fold):
                finder, truth = Finder(case.text), case.truths[field.name]
                votes = vote(field, finder, spans)
                alone.append(_Trial(fold, truth, gather_evidence(field, finder, votes, None)))
                if opinion:
                    seconded.append(_Trial(fold, truth, gather_evidence(field, finder, votes, opinion)))
        without, with_opinion = self._fit(alone), self._fit(seconded)
        gain = Gain(with_opinion.right, without.right) if seconded else None
        plain = Calibrated(field, label, without.weights, None, without.trials, gain)
        if not (seconded and with_opinion.beats(without)):
            return plain
        return Calibrated(field, label, with_opinion.weights, self.opinion, with_opinion.trials, gain, plain)

    def carry_over(self, label: int, earlier: Calibrated) -> Calibrated:
        """An earlier model's weights and trials, with the values and cues that are known now."""
        alone = earlier.alone and replace(earlier.alone, label=label)
        return replace(earlier, label=label, opinion=earlier.opinion and self.opinion, alone=alone)

    def _opinion_without(self, fold: int) -> Opinion:
        """A document's own value must not be among the known ones when it is tried."""
        others = [each for each, own in zip(self._sightings, self._folds, strict=True) if own != fold]
        return form_opinion(self.field, others, self._rules)

    def _fit(self, trials: Sequence[_Trial]) -> _Fit:
        prior = prior_weights(self.field, [trial.truth for trial in trials])

        def weights(without: int | None) -> Weights:
            questions = [
                question
                for trial in trials
                if trial.fold != without
                for question in trial.evidence.questions(trial.truth)
            ]
            return fit(questions, prior, _STIFFNESS)

        by_fold = [weights(fold) for fold in range(_FOLDS)]
        of_lists = self._fit_lists(trials, by_fold, prior) if self.field.many else {}
        outcomes = [
            judge(self.field, evidence.weigh(by_fold[fold] | of_lists), truth, evidence.text)
            for fold, truth, evidence in trials
        ]
        return _Fit(weights(None) | of_lists, outcomes)

    def _fit_lists(self, trials: Sequence[_Trial], by_fold: list[Weights], prior: Weights) -> Weights:
        """A list is also wrong if it lacks a value that was no candidate, which only trying can show."""
        questions = []
        for fold, truth, evidence in trials:
            answer = evidence.weigh_each(by_fold[fold])
            questions.append(
                Question([as_a_list(answer)], [judge(self.field, answer, truth, evidence.text).exact])
            )
        return fit(questions, {name: prior[name] for name in ("empty list", "list odds")}, _STIFFNESS)


def _fold(text: str) -> int:
    """Equal texts share one. It leaves out the last digits, which decide what is held out."""
    return fingerprint(text) // 100 % _FOLDS
