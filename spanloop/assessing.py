"""What a training job works out about its model, so that the progress page needs no model."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection

from spanloop import evaluation
from spanloop.bootstrap import interval, resampled_f1
from spanloop.evaluation import ENOUGH_SPANS, OUTCOMES, Difference, Outcomes, scores, summed
from spanloop.held_out_errors import LISTED_ERRORS
from spanloop.spans import Choice, Example, Prediction, Span
from spanloop.store import progress
from spanloop.store.labels import LabelSet
from spanloop.store.models import Model
from spanloop.store.progress import Measured

# A model is compared with one that had about half its reviews, and within these shares of them.
_FEWEST_SHARE, _MOST_SHARE = 1 / 4, 2 / 3
_MILESTONE_STEP = 1.05


@dataclass(frozen=True)
class Assessment:
    label_set: LabelSet
    document_ids: list[int]
    outcomes: list[Outcomes]
    errors: list[tuple[int, Difference]]
    figures: dict[str, Any]
    """For `models.scores`. Labels can be renamed, so they go by id."""

    @property
    def by_document(self) -> dict[int, Outcomes]:
        return dict(zip(self.document_ids, self.outcomes, strict=True))


class Basis(NamedTuple):
    """What a model was trained from."""

    documents: int
    encoder: str
    data_epoch: int


def assess(
    held_out: Mapping[int, Example],
    predictions: Iterable[Prediction],
    choices: Iterable[Mapping[Span, Mapping[str, Choice]]],
    label_set: LabelSet,
) -> Assessment:
    """`held_out` goes by document id. `choices` are for its true spans, and empty without attributes."""
    outcomes = []
    confidences = []
    errors = []
    kinds: Counter[str] = Counter()
    confusions: Counter[tuple[int | None, int | None]] = Counter()

    def label_id(span: Span | None) -> int | None:
        return label_set.ids[span.label] if span else None

    for (document_id, example), prediction in zip(held_out.items(), predictions, strict=True):
        outcomes.append(evaluation.judge(example.known, prediction))
        confidences += evaluation.confidences(example.known, prediction)
        true, found = evaluation.true_and_found(example.known, prediction)
        confusions.update((label_id(span), label_id(span)) for span in true & found)
        for error in evaluation.differences(found, true):
            confusions[label_id(error.right), label_id(error.shown)] += 1
            kinds[error.kind] += 1
            if kinds[error.kind] <= LISTED_ERRORS:
                errors.append((document_id, error))
    choices = list(choices)
    figures = _with_intervals(outcomes, label_set) | {
        "errors": dict(kinds),
        "confusions": [(*pair, count) for pair, count in confusions.items()],
        "reliability": evaluation.reliability_bins(confidences),
        "calibration_error": evaluation.calibration_error(confidences) if confidences else None,
        "attributes": evaluation.attribute_scores(held_out.values(), choices) if choices else {},
    }
    return Assessment(label_set, list(held_out), outcomes, errors, figures)


def gain(connection: Connection, basis: Basis, assessment: Assessment) -> dict[str, Any] | None:
    """How much better a new model is than one that had about half its reviews, if there is one."""
    label_set = assessment.label_set
    comparable = _comparable(connection, label_set.project_id, basis)
    rivals = [each for each in comparable if 0 < each.documents <= _MOST_SHARE * basis.documents]
    if not rivals:
        return None
    rival = min(reversed(rivals), key=lambda each: abs(each.documents - basis.documents / 2))
    found = _gain(assessment.by_document, progress.outcomes(connection, label_set, rival.number), label_set)
    return found and found | {"from_reviews": rival.documents, "to_reviews": basis.documents}


def record(
    connection: Connection,
    project_id: int,
    model: Model,
    assessment: Assessment,
    gained: dict[str, Any] | None,
) -> None:
    """Once the model has its row, and older ones have been pruned."""
    progress.save_errors(connection, assessment.label_set, model.number, assessment.errors)
    if model.scores.get("thorough"):  # what it gained is not owed to more reviews
        return
    comparable = _comparable(connection, project_id, Basis(model.documents, model.encoder, model.data_epoch))
    progress.keep_results(connection, project_id, _milestones(comparable))
    progress.save_results(connection, assessment.label_set, model.number, assessment.by_document, gained)


def _comparable(connection: Connection, project_id: int, basis: Basis) -> list[Measured]:
    return [
        each
        for each in progress.measured_models(connection, project_id)
        if (each.encoder, each.data_epoch) == (basis.encoder, basis.data_epoch)
        and each.documents >= _FEWEST_SHARE * basis.documents
    ]


def _with_intervals(outcomes: Sequence[Outcomes], label_set: LabelSet) -> dict[str, Any]:
    figures = scores(outcomes)
    by_label = figures["labels"]
    if by_label:
        resampled = resampled_f1([_counts(each, by_label) for each in outcomes], smoothed=True)
        for row, samples in zip([figures, *by_label.values()], resampled, strict=True):
            row["low"], row["high"] = interval(samples, row["f1"])
    return figures | {"labels": [{"label_id": label_set.ids[name], **row} for name, row in by_label.items()]}


def _gain(
    new: Mapping[int, Outcomes], old: Mapping[int, Outcomes], label_set: LabelSet
) -> dict[str, Any] | None:
    """On the documents that both were measured on, since the held-out set grows between them."""
    shared = sorted(new.keys() & old.keys())
    # The older model missed every span of a label that came after it. Or learning one would look like a fall.
    measured = {label for counts in old.values() for label, _ in counts}
    old = {key: old[key] + _as_missed(new[key], measured) for key in shared}
    after, before = (scores(each[document_id] for document_id in shared) for each in (new, old))
    if after["spans"] < ENOUGH_SPANS:
        return None
    names = [name for name in after["labels"] if name in before["labels"]]
    resampled = resampled_f1([[_counts(each[key], names) for each in (new, old)] for key in shared])
    pairs = [(after, before), *((after["labels"][name], before["labels"][name]) for name in names)]
    rows = []
    for (later, earlier), samples in zip(pairs, resampled[0] - resampled[1], strict=True):
        change = later["f1"] - earlier["f1"]
        low, high = interval(samples, change)
        rows.append({"f1": change, "low": low, "high": high, "spans": later["spans"]})
    by_label = [row | {"label_id": label_set.ids[name]} for name, row in zip(names, rows[1:], strict=True)]
    return rows[0] | {"labels": by_label}


def _as_missed(outcomes: Outcomes, but_for: Collection[str]) -> Outcomes:
    missed = Outcomes()
    for (label, outcome), count in outcomes.items():
        if label not in but_for and outcome != "spurious":
            missed[label, "missed"] += count
    return missed


def _counts(outcomes: Outcomes, labels: Iterable[str]) -> list[list[int]]:
    """All labels together, then each."""
    return [summed(outcomes), *([outcomes[label, outcome] for outcome in OUTCOMES] for label in labels)]


def _milestones(oldest_first: Iterable[Measured]) -> list[int]:
    """Few enough to keep, however often a project trains."""
    kept: list[Measured] = []
    for model in oldest_first:
        if not kept or model.documents > _MILESTONE_STEP * kept[-1].documents:
            kept.append(model)
    return [model.number for model in kept]
