"""Giving a project span attributes, and taking them away. Neither changes a review."""

from collections.abc import Iterable

from sqlalchemy import Connection

from spanloop.attributes import MOST_ATTRIBUTES, Attributes, checked_name, checked_values
from spanloop.errors import InputError, NotFoundError
from spanloop.labelling import lock_labels
from spanloop.reviews import final_labels
from spanloop.store import attributes, documents, labels, projects, reviews


def declare(connection: Connection, project_id: int, name: str, values: Iterable[str]) -> str:
    """Add an attribute, or give it other values. Return what was done, in words."""
    lock_labels(connection, project_id)
    name = checked_name(name)
    values = checked_values(name, values)
    replace_all(connection, project_id, attributes.load(connection, project_id) | {name: values})
    return f"Spans have the attribute {name}: {', '.join(values)}."


def remove(connection: Connection, project_id: int, name: str) -> str:
    lock_labels(connection, project_id)
    declared = attributes.load(connection, project_id)
    if declared.pop(name, None) is None:
        raise NotFoundError(f"The project has no attribute {name!r}.")
    replace_all(connection, project_id, declared)
    return (
        f"Removed the attribute {name}. Its values stay on their spans, and count again if you add it back."
    )


def check_room(declared: Attributes) -> None:
    if len(declared) > MOST_ATTRIBUTES:
        raise InputError(
            f"A project has at most {MOST_ATTRIBUTES} attributes, and this makes {len(declared)}: "
            f"{', '.join(declared)}."
        )


def replace_all(connection: Connection, project_id: int, declared: Attributes) -> None:
    """Which values count decides which documents are disputed, and what the next model learns."""
    check_room(declared)
    project = projects.lock(connection, project_id)
    earlier = attributes.load(connection, project_id)
    if declared == earlier:
        return
    for name in earlier.keys() - declared.keys():
        attributes.remove(connection, project_id, name)
    for name, values in declared.items():
        attributes.save(connection, project_id, name, values)
    label_set = labels.load(connection, project_id)
    names = [name for name in {*earlier, *declared} if earlier.get(name) != declared.get(name)]
    shared = documents.by_ids(connection, label_set, attributes.given_twice(connection, project_id, names))
    changed = [each for each in shared if each.final.state != final_labels(each.reviews, earlier).state]
    reviews.settle(connection, project, label_set, reviews.retract(changed), changed, other_changes=1)
