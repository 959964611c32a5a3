"""Deleting for good. Without `confirm`, each of these answers 409 and says what would go."""

from typing import Any

from pydantic import BaseModel, Field

from spanloop.curating.deletion import DeleteDocuments, DeleteProject, Deletion, UndoImport, chosen_ids
from spanloop.curating.operation import Outcome
from spanloop.errors import ConflictError
from spanloop.store import import_log
from spanloop.submitting import RowId

from .. import outcomes
from ..context import current_project, current_user, reading
from ..parsing import Filtering
from .routing import Page, Paging, endpoint, page_of


class NameConfirmation(BaseModel):
    confirm: str = Field("", description="The project's name. Without it, a 409 says what would go.")


class Confirmation(BaseModel):
    confirm: str = Field("", description="The number of documents. Without it, a 409 says what would go.")
    keep_models: bool = Field(False, description="Keep the models that learnt from them.")


class DocumentsToDelete(Filtering, Confirmation):
    id: list[str] = Field([], description="Your own id for a document, or for one that was split.")
    document: list[RowId] = Field([])


@endpoint("DELETE", "/projects/<project>", "admin", Outcome)
def delete_project(query: NameConfirmation) -> Outcome:
    """Delete a project, with all its text, models and files."""
    return _confirmed(DeleteProject(), query.confirm, current_project().name)


@endpoint("DELETE", "/projects/<project>/documents", "admin", Outcome)
def delete_documents(query: DocumentsToDelete) -> Outcome:
    """Delete documents, chosen by id or as in a search."""
    with reading() as connection:
        wanted = query.wanted(or_suggested=False)
        ids = chosen_ids(
            connection, current_project().id, current_user().id, wanted, query.id, query.document
        )
    return _confirmed(DeleteDocuments.of(ids, query.keep_models), query.confirm)


class PastImport(BaseModel, from_attributes=True):
    id: int
    files: list[str]
    created_at: float
    undone_at: float | None


@endpoint("GET", "/projects/<project>/imports", "admin", Page[PastImport])
def list_imports(query: Paging) -> dict[str, Any]:
    """The imports that were completed, newest first."""
    with reading() as connection:
        found = import_log.newest(connection, current_project().id, query.limit + 1, query.cursor)
    return page_of([PastImport.model_validate(each) for each in found], query.limit, lambda each: each.id)


@endpoint("DELETE", "/projects/<project>/imports/<id:import_id>", "admin", Outcome)
def undo_import(import_id: int, query: Confirmation) -> Outcome:
    """Undo an import: delete its documents, and what it added to others."""
    return _confirmed(UndoImport(import_id=import_id, keep_models=query.keep_models), query.confirm)


def _confirmed(deletion: Deletion, given: str, expected: str | None = None) -> Outcome:
    with reading() as connection:
        loss = deletion.loss(connection, current_project().id)
    expected = expected or str(loss.documents)
    if given != expected:
        raise ConflictError(
            f"{loss.describe(deletion.keep_models)}\nTo go ahead, send it again with confirm={expected}"
        )
    return outcomes.start(deletion)
