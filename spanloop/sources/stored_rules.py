"""A project's rules, for `field_rules`, which must work in a saved model with no database."""

from collections import defaultdict
from typing import Any

from sqlalchemy import Connection

from spanloop.sources.definitions import RULE_KINDS
from spanloop.store import sources
from spanloop.store.labels import LabelSet


def stored_rules(connection: Connection, label_set: LabelSet) -> dict[str, list[dict[str, Any]]]:
    """By label, as JSON that can travel in a model's folder. Pattern files need spaCy, and stay behind."""
    found = defaultdict(list)
    for source in sources.listing(connection, label_set):
        if source.kind in RULE_KINDS and not source.problem:
            for label in source.trust:
                found[label].append(sources.definition(connection, source.id))
    return dict(found)
