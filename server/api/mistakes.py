"""Likely mistakes."""

from itertools import islice
from typing import Any

from pydantic import BaseModel, Field

from spanloop.curating import mistakes
from spanloop.curating.mistakes import Action, Mistake, Only
from spanloop.store import labels
from spanloop.store.findings import State

from ..context import current_project, current_user, reading, writing
from .jobs import Job, described_job
from .routing import Page, Paging, endpoint, page_of


@endpoint("POST", "/projects/<project>/mistakes", "reviewer", Job, status=202)
def look_for_mistakes() -> Job:
    """Start a job that checks every review against a model that was not trained on it."""
    with writing() as connection:
        job_id = mistakes.request_check(connection, current_project().id)
    return described_job(job_id)


class MistakeQuery(Paging):
    only: Only | None = Field(
        None, description="Where the model disagrees, or a phrase is labelled in two ways."
    )


@endpoint("GET", "/projects/<project>/mistakes", "reviewer", Page[Mistake])
def list_mistakes(query: MistakeQuery) -> dict[str, Any]:
    """Those of the latest check that are still open, likeliest first. The cursor is a position."""
    start = min(query.cursor or 0, 2**31)
    with reading() as connection:
        found = mistakes.open_mistakes(connection, labels.load(connection, current_project().id), query.only)
        listed = [mistake for mistake, _ in islice(found, start, start + query.limit + 1)]
    return page_of(listed, query.limit, lambda _: start + query.limit)


class Verdict(BaseModel, strict=True, extra="forbid"):
    action: Action


class Decided(BaseModel):
    state: State


@endpoint("POST", "/projects/<project>/mistakes/<id:finding>", "reviewer", Decided)
def decide_mistake(finding: int, body: Verdict) -> Decided:
    """Fix it, dismiss it for good, or undo either."""
    with writing() as connection:
        return Decided(
            state=mistakes.decide(connection, current_project().id, current_user().id, finding, body.action)
        )
