"""The field report, which the page, the API and `evaluate` all show."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import Connection

from spanloop.fields.answering import Answerer, Calibrated
from spanloop.fields.live import answerer_of
from spanloop.fields.measuring import Measured, recorded
from spanloop.fields.scoring import Figures, Outcome, figures
from spanloop.fields.values import FieldType
from spanloop.site import Site
from spanloop.store import labels
from spanloop.store.models import Model
from spanloop.store.projects import Project

ENOUGH_ANSWERS = 30
"""With fewer, figures are too noisy to rely on."""
_MOST_ERRORS = 200
_LENGTH_GROUPS = 4
_MOST_META_KEYS, _MOST_META_VALUES, _META_CHARACTERS = 10, 20, 80


@dataclass(frozen=True)
class SecondOpinion:
    used: bool
    exact_with: float
    exact_without: float


@dataclass(frozen=True)
class FieldFigures:
    type: FieldType
    many: bool
    threshold: float | None
    chosen_on: int
    """How many documents chose the threshold and judged the second opinion. None of them is measured here."""
    second_opinion: SecondOpinion | None
    rules_exact: float | None
    all: Figures
    found: Figures
    right_confidences: list[float]
    wrong_confidences: list[float]


@dataclass(frozen=True)
class WrongAnswer:
    id: str | int
    document: int | None
    field: str
    expected: list[str]
    first: list[str]
    second: list[str] | None
    confidence: float
    sure: bool
    found: bool


@dataclass(frozen=True)
class Slice:
    name: str
    documents: int
    answers: int
    exact: float | None


@dataclass(frozen=True)
class FieldReport:
    documents: int
    accuracy_wanted: float
    all: Figures
    found: Figures
    """Over the values that occur in their text, and those known to be absent."""
    fields: dict[str, FieldFigures]
    errors: list[WrongAnswer]
    """The most confident first."""
    error_count: int
    by_length: list[Slice]
    by_meta: dict[str, list[Slice]]

    def as_dict(self) -> dict[str, object]:
        return asdict(self)


def recorded_report(
    site: Site, connection: Connection, project: Project, model: Model | None
) -> FieldReport | None:
    """From the model's answers for held-out documents, when it was trained."""
    if not (model and (answerer := answerer_of(site, connection, project, model))):
        return None
    return report(answerer, recorded(connection, labels.load(connection, project.id), model.number, answerer))


def report(answerer: Answerer, measured: Sequence[Measured]) -> FieldReport:
    measured = [each for each in measured if each.results]
    outcomes = _outcomes(measured)
    errors = [
        WrongAnswer(
            each.key,
            each.document,
            name,
            expected,
            first,
            second,
            outcome.confidence,
            outcome.sure,
            outcome.found,
        )
        for each in measured
        for name, (outcome, expected, first, second, _) in each.results.items()
        if not outcome.exact
    ]
    return FieldReport(
        documents=len(measured),
        accuracy_wanted=answerer.accuracy,
        all=figures(outcomes),
        found=figures([each for each in outcomes if each.found]),
        fields={each.field.name: _field_figures(answerer, each, measured) for each in answerer.calibrated},
        errors=sorted(errors, key=lambda error: -error.confidence)[:_MOST_ERRORS],
        error_count=len(errors),
        by_length=_by_length(measured),
        by_meta=_by_meta(measured),
    )


def _outcomes(measured: Sequence[Measured]) -> list[Outcome]:
    return [result.outcome for each in measured for result in each.results.values()]


def _field_figures(answerer: Answerer, calibrated: Calibrated, measured: Sequence[Measured]) -> FieldFigures:
    field, tried, gain = calibrated.field, len(calibrated.trials), calibrated.gain
    results = [each.results[field.name] for each in measured if field.name in each.results]
    outcomes = [result.outcome for result in results]
    by_rules = [result.rules_exact for result in results if result.rules_exact is not None]
    return FieldFigures(
        type=field.type,
        many=field.many,
        threshold=answerer.thresholds[field.name],
        chosen_on=tried,
        second_opinion=SecondOpinion(bool(calibrated.opinion), *(right / tried for right in gain))
        if gain
        else None,
        rules_exact=sum(by_rules) / len(by_rules) if by_rules else None,
        all=figures(outcomes),
        found=figures([each for each in outcomes if each.found]),
        right_confidences=[each.confidence for each in outcomes if each.exact],
        wrong_confidences=[each.confidence for each in outcomes if not each.exact],
    )


def _slice(name: str, measured: Sequence[Measured]) -> Slice:
    own = figures(_outcomes(measured))
    return Slice(name, len(measured), own["answers"], own["exact"])


def _by_length(measured: Sequence[Measured]) -> list[Slice]:
    """In about equal groups."""
    ordered = sorted(measured, key=lambda each: each.characters)
    size = max(1, -(-len(ordered) // _LENGTH_GROUPS))
    groups = (ordered[start : start + size] for start in range(0, len(ordered), size))
    return [_slice(f"{group[0].characters:,}–{group[-1].characters:,}", group) for group in groups]


def _by_meta(measured: Sequence[Measured]) -> dict[str, list[Slice]]:
    """Each key's commonest values, and the others together. A key that never repeats is left out."""
    groups: dict[str, dict[str, list[Measured]]] = defaultdict(lambda: defaultdict(list))
    for each in measured:
        for key, value in each.meta.items():
            written = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            groups[key][written[:_META_CHARACTERS]].append(each)
    slices: dict[str, list[Slice]] = {}
    for key, by_value in groups.items():
        ordered = sorted(by_value.items(), key=lambda item: (-len(item[1]), item[0]))
        if len(ordered[0][1]) > 1 and len(slices) < _MOST_META_KEYS:
            others = [each for _, group in ordered[_MOST_META_VALUES:] for each in group]
            shown = [*ordered[:_MOST_META_VALUES], *([("(others)", others)] if others else [])]
            slices[key] = [_slice(value, group) for value, group in shown]
    return slices


def said(values: Sequence[str]) -> str:
    """An answer on one line."""
    return "; ".join(values) or "not present"
