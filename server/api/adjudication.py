"""Agreement, and the reviewer's queue."""

from typing import Any

from spanloop import adjudication, agreement
from spanloop.adjudication import Case, Settlement
from spanloop.agreement import Report
from spanloop.store import attention

from ..context import current_project, current_site, current_user, reading
from .routing import Page, Paging, endpoint, page_of


@endpoint("GET", "/projects/<project>/agreement", "reviewer", Report)
def get_agreement() -> Report:
    """Agreement for each pair and label, and each person's pace."""
    with reading() as connection:
        return agreement.report(connection, current_project().id, agreement.PAGE_DOCUMENTS)


@endpoint("GET", "/projects/<project>/review-queue", "reviewer", Page[Case])
def review_queue(query: Paging) -> dict[str, Any]:
    """Documents that are disputed, flagged or commented on, each with its differences."""
    project = current_project()
    with reading() as connection:
        ids = attention.queued(connection, project.id, query.cursor or 0, query.limit + 1)
        page = page_of(ids, query.limit, int)
        return page | {"items": adjudication.cases(connection, project.id, page["items"])}


@endpoint("POST", "/projects/<project>/documents/<id:document>/settle", "reviewer", None)
def settle_document(document: int, body: Settlement) -> None:
    """Rule on a document by choosing an answer for each difference, or mark its comments as read."""
    adjudication.settle(current_site().database, current_project().id, current_user(), document, body)
