"""How each source fares against the reviews."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from spanloop.evaluation import Outcomes, countable, judge, scores
from spanloop.fields import scoring
from spanloop.fields.values import Field, Value, read
from spanloop.sources.voting import Tally
from spanloop.spans import Known, Prediction, Suggestion
from spanloop.store import documents, fields, labels, predictions, source_spans, sources
from spanloop.store.database import Database
from spanloop.store.documents import Document
from spanloop.store.labels import LabelSet
from spanloop.store.sources import Source

MEASURED_DOCUMENTS = 500
"""The latest so many of the training documents, and as many held-out ones."""
_ANSWERED_DOCUMENTS = 200
_COMPARED_WITH_MODEL = 60  # the model improves, so only the latest reviews tell what a source still adds


def judged(known: Known, spans: Iterable[Suggestion], knows: Collection[str]) -> Outcomes:
    """A source is judged only on the labels that it knows."""
    return judge(replace(known, covered=known.covered & {*knows}), Prediction(tuple(spans), (), 0, 0))


def recently_reviewed(connection: Connection, label_set: LabelSet, *, held_out: bool) -> list[Document]:
    """The latest first."""
    ids = source_spans.reviewed(connection, label_set.project_id, MEASURED_DOCUMENTS, held_out=held_out)
    found = {document.id: document for document in documents.by_ids(connection, label_set, ids)}
    return [found[document_id] for document_id in ids]


def figures(connection: Connection, label_set: LabelSet, present: Sequence[Source]) -> dict[int, Any]:
    """For each source, its `reviews` and `held_out` scores. The first include the second."""
    training, held_out = (
        _outcomes(connection, label_set, present, recently_reviewed(connection, label_set, held_out=each))
        if present
        else {}
        for each in (False, True)
    )
    return {
        source.id: {
            "reviews": scores(training[source.id] + held_out[source.id]),
            "held_out": scores(held_out[source.id]),
        }
        for source in present
    }


def field_answers(
    connection: Connection, label_set: LabelSet, present: Sequence[Source]
) -> dict[int, dict[str, Counter[str]]]:
    """By source and field: the `documents` with a known value, those `answered`, and those `right`."""
    counts: dict[int, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    own = fields.load(connection, label_set.project_id)
    if not any(own.keys() & source.trust for source in present):
        return counts
    ids = fields.valued_ids(connection, label_set.project_id, held_out=False, most=_ANSWERED_DOCUMENTS)
    said = source_spans.opinions(connection, label_set, present, ids)
    for document in documents.by_ids(connection, label_set, ids):
        for source_id, spans, trust in said[document.id]:
            for field in filter(None, map(own.get, trust)):
                if truth := scoring.truth_of(field, document):
                    is_right = _answers(field, document.text, spans, truth)
                    counts[source_id][field.name].update(
                        documents=1, answered=int(is_right is not None), right=int(bool(is_right))
                    )
    return counts


def _answers(field: Field, text: str, spans: Sequence[Suggestion], truth: Sequence[Value]) -> bool | None:
    """Whether its commonest value is a true one. It reads only the spans, as a page can't wait for more."""
    values = (read(field, text[span.start : span.end]) for span in spans if span.label == field.name)
    votes = Counter(value.key for value in values if value)
    return votes.most_common(1)[0][0] in {value.key for value in truth} if votes else None


def _outcomes(
    connection: Connection, label_set: LabelSet, present: Sequence[Source], reviewed: Sequence[Document]
) -> dict[int, list[Outcomes]]:
    said = source_spans.opinions(connection, label_set, present, [document.id for document in reviewed])
    outcomes: dict[int, list[Outcomes]] = {source.id: [] for source in present}
    for document in reviewed:
        known = document.final.known
        for source_id, spans, trust in said[document.id]:
            if not known.covered.isdisjoint(trust):
                outcomes[source_id].append(judged(known, spans, trust))
    return outcomes


def update_trust(database: Database, project_id: int) -> None:
    """Trust decides what is taught and shown, so held-out reviews have no part in it."""
    with database.read() as connection:
        label_set = labels.load(connection, project_id)
        if not (present := sources.listing(connection, label_set)):
            return
        reviewed = recently_reviewed(connection, label_set, held_out=False)
        outcomes = _outcomes(connection, label_set, present, reviewed)
        added = _beyond_model(connection, label_set, present, reviewed[:_COMPARED_WITH_MODEL])
    with database.write() as connection:
        for source in present:
            total: Counter[Any] = sum(outcomes[source.id], added[source.id])
            tallies = {
                label: Tally(*(total[label, name] for name in Tally._fields)) for label in source.trust
            }
            sources.set_tallies(connection, label_set, source, tallies)


def _beyond_model(
    connection: Connection, label_set: LabelSet, present: Sequence[Source], reviewed: Sequence[Document]
) -> dict[int, Counter[Any]]:
    """A reviewed document is scored no more, so it keeps what the model suggested before the review."""
    shown = predictions.by_model(connection, label_set, [document.id for document in reviewed])
    said = source_spans.opinions(connection, label_set, present, list(shown))
    counts: dict[int, Counter[Any]] = defaultdict(Counter)
    for document in reviewed:
        if document.id in shown:
            known = document.final.known
            right, suggested = set(known.spans), {span.span for span in shown[document.id].suggestions}
            for source_id, spans, _ in said[document.id]:
                counts[source_id].update(
                    (span.label, "added_right" if span in right else "added_spurious")
                    for span in countable(known, (span.span for span in spans)) - suggested
                )
    return counts
