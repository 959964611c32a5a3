"""Where sources disagree, a review tells most, so those documents come sooner."""

from collections.abc import Sequence

from sqlalchemy import Connection

from spanloop.sources.voting import dissent
from spanloop.store import source_spans, sources
from spanloop.store.labels import LabelSet

_STEPS = 8


def disagreement(connection: Connection, label_set: LabelSet, ids: Sequence[int]) -> dict[int, float]:
    """From 0 to 1. A document on which sources agree is left out."""
    present = sources.listing(connection, label_set)
    if len(present) < 2:
        return {}
    said = source_spans.opinions(connection, label_set, present, ids)
    return {document_id: share for document_id, opinions in said.items() if (share := dissent(opinions))}


def reorder(connection: Connection, label_set: LabelSet, ids: Sequence[int]) -> None:
    """For documents that no model has scored. Among equals the order stays random."""
    shares = disagreement(connection, label_set, ids)
    source_spans.raise_in_queue(
        connection, {each: min(round(_STEPS * shares.get(each, 0)), source_spans.MOST_RAISED) for each in ids}
    )
