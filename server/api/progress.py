"""How far the model has come, and where it errs."""

from typing import Any

from spanloop import held_out_errors, progress
from spanloop.held_out_errors import ErrorFilter, HeldOutError
from spanloop.progress import LearningProgress

from ..context import current_project, reading
from .routing import Page, Paging, endpoint, page_of


@endpoint("GET", "/projects/<project>/learning", "reviewer", LearningProgress)
def learning_progress() -> LearningProgress:
    """Whether more reviews would pay, and all that the Progress page shows."""
    with reading() as connection:
        return progress.learning_progress(connection, current_project())


class ErrorQuery(ErrorFilter, Paging):
    pass


@endpoint("GET", "/projects/<project>/learning/errors", "reviewer", Page[HeldOutError])
def list_held_out_errors(query: ErrorQuery) -> dict[str, Any]:
    """The live model's errors on held-out documents."""
    with reading() as connection:
        found = held_out_errors.listed(connection, current_project(), query, query.cursor, query.limit + 1)
    return page_of(found, query.limit, lambda error: error.cursor)
