"""Search, bulk labelling, merging labels, and undoing."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

from spanloop.curating import searching
from spanloop.curating.bulk import LabelHits
from spanloop.curating.operation import Outcome
from spanloop.curating.relabelling import ChangeLabel
from spanloop.curating.withdrawing import SetAside, undoing
from spanloop.store import changes, labels, users
from spanloop.submitting import RowId

from .. import outcomes
from ..context import current_project, current_user, reading
from ..parsing import Filtering
from .routing import Page, Paging, endpoint, page_of


class SearchQuery(Filtering, Paging):
    pass


@endpoint("GET", "/projects/<project>/search", "annotator", Page[searching.Result])
def search(query: SearchQuery) -> dict[str, Any]:
    """The documents that match, each with its hits in context."""
    with reading() as connection:
        label_set = labels.load(connection, current_project().id)
        wanted = query.wanted(or_suggested=False)
        items, cursor = searching.search(
            connection, label_set, current_user().id, wanted, query.limit, query.cursor or 0
        )
    return {"items": items, "next_cursor": cursor}


class ChosenHit(BaseModel, strict=True):
    document: RowId
    start: int
    end: int


class SearchToLabel(Filtering, extra="forbid"):
    pass


class BulkLabel(BaseModel, strict=True, extra="forbid"):
    label: str
    query: SearchToLabel = Field(default_factory=SearchToLabel, description="Every hit of this search.")
    hits: Annotated[list[ChosenHit], Field(max_length=100_000)] | None = Field(
        None, description="Or just these."
    )
    overrule: bool = Field(False, description="Also change what people have decided.")


@endpoint("POST", "/projects/<project>/bulk-labels", "reviewer", Outcome)
def label_hits(body: BulkLabel) -> Outcome:
    """Label search hits. The rest of their documents stays unknown."""
    operation = LabelHits(
        user_id=current_user().id,
        label=body.label,
        wanted=body.query.wanted(or_suggested=False),
        hits=None if body.hits is None else [(hit.document, hit.start, hit.end) for hit in body.hits],
        overrule=body.overrule,
    )
    return outcomes.start(operation)


class Change(BaseModel):
    id: int
    kind: changes.Kind
    by: str | None
    summary: str
    created_at: float
    undone_at: float | None


@endpoint("GET", "/projects/<project>/changes", "reviewer", Page[Change])
def list_changes(query: Paging) -> dict[str, Any]:
    """Bulk labellings and work that was set aside, newest first."""
    with reading() as connection:
        found = changes.newest(connection, current_project().id, query.limit + 1, query.cursor)
        names = users.names(connection)
    described = [Change(by=names.get(each.user_id), **each._asdict()) for each in found]
    return page_of(described, query.limit, lambda change: change.id)


@endpoint("POST", "/projects/<project>/changes/<id:change>/undo", "reviewer", Outcome)
def undo_change(change: int) -> Outcome:
    """Undo a bulk labelling or, as an admin, bring back work that was set aside."""
    with reading() as connection:
        operation = undoing(connection, current_project().id, current_user(), change)
    return outcomes.start(operation)


class WhoseWork(BaseModel, strict=True, extra="forbid"):
    person: str


@endpoint("POST", "/projects/<project>/set-aside", "admin", Outcome)
def set_aside(body: WhoseWork) -> Outcome:
    """Stop counting all of one person's reviews so far."""
    return outcomes.start(SetAside(user_id=current_user().id, person=body.person))


class NamedLabel(BaseModel, strict=True, extra="forbid"):
    name: str


class LabelMerge(NamedLabel):
    into: str


@endpoint("POST", "/projects/<project>/labels/merge", "admin", Outcome)
def merge_label(body: LabelMerge) -> Outcome:
    """Make a label's spans count as another's."""
    return outcomes.start(
        ChangeLabel(action="merge", name=body.name, into=body.into, user_id=current_user().id)
    )


@endpoint("POST", "/projects/<project>/labels/retire", "admin", Outcome)
def retire_label(body: NamedLabel) -> Outcome:
    """Stop showing, training on and exporting a label. Its spans are kept."""
    return outcomes.start(ChangeLabel(action="retire", name=body.name))


@endpoint("POST", "/projects/<project>/labels/bring-back", "admin", Outcome)
def bring_label_back(body: NamedLabel) -> Outcome:
    """Undo a label's merging or retiring."""
    return outcomes.start(ChangeLabel(action="bring back", name=body.name))
