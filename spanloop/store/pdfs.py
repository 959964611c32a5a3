"""The PDF behind a document, and the pages that its text stands on."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, delete, exists, insert, select

from spanloop.errors import NotFoundError
from spanloop.formats.records import piece_id
from spanloop.pdfs.pages import Page, Pdf
from spanloop.store.bulk import insert_many
from spanloop.store.database import in_chunks
from spanloop.store.documents import Document
from spanloop.store.pdf_tables import pdf_pages, pdfs
from spanloop.store.tables import documents, visible

_PAGE = pdf_pages.c["number", "text_start", "text_end", "width", "height", "reading", "words"]
_OUTLINES = select(*list(_PAGE)[:-1]).join(pdfs).where(visible(pdfs)).order_by(pdf_pages.c.number)
_OUTLINE = _OUTLINES.where(pdfs.c.document_id == bindparam("document"))


class StoredPdf(NamedTuple):
    document_id: int
    digest: str


def add(connection: Connection, document_id: int, pdf: Pdf, import_id: int | None = None) -> None:
    """With `import_id`, the file is for a document that was there before that import."""
    digest = hashlib.sha256(pdf.content).hexdigest()
    connection.execute(
        insert(pdfs).values(document_id=document_id, import_id=import_id, digest=digest, content=pdf.content)
    )
    rows = [{"document_id": document_id, **dict(zip(_PAGE.keys(), page, strict=True))} for page in pdf.pages]
    insert_many(connection, pdf_pages, rows)


def has_file(connection: Connection, document_id: int) -> bool:
    return bool(connection.scalar(select(exists().where(pdfs.c.document_id == document_id))))


def outline(connection: Connection, project_id: int, document: Document) -> list[Page]:
    """Without their words. Offsets count from the document's start, so a piece's may be negative."""
    if document.piece:
        start = document.piece["start"]
        within = pdf_pages.c.text_end > start, pdf_pages.c.text_start < start + len(document.text)
        rows = connection.execute(_OUTLINES.where(_is_of(project_id, document), *within))
    else:
        rows = connection.execute(_OUTLINE, {"document": document.id})
    return [_moved(Page(*row), document) for row in rows]


def page(connection: Connection, project_id: int, document: Document, number: int) -> tuple[Page, StoredPdf]:
    query = (
        select(pdfs.c.document_id, pdfs.c.digest, *_PAGE)
        .join_from(pdfs, pdf_pages)
        .where(_is_of(project_id, document), visible(pdfs), pdf_pages.c.number == number)
    )
    for owner_id, digest, *values in connection.execute(query).all():
        return _moved(Page(*values), document), StoredPdf(owner_id, digest)
    raise NotFoundError(f"Document {document.id} has no page {number}.")


def content(connection: Connection, stored: StoredPdf) -> bytes:
    found: bytes | None = connection.scalar(
        select(pdfs.c.content).where(pdfs.c.document_id == stored.document_id)
    )
    if found is None:
        raise NotFoundError("This PDF has been deleted.")
    return found


def forget_sources(connection: Connection, project_id: int, document_ids: Sequence[int]) -> None:
    """Before pieces are deleted: the file that they were cut from holds their text too."""
    for chunk in in_chunks(document_ids):
        pieces = select(documents.c.piece).where(documents.c.id.in_(chunk), documents.c.piece.is_not(None))
        if keys := {piece_id(piece["of"], 1) for piece in connection.scalars(pieces)}:
            connection.execute(delete(pdfs).where(_has_key(project_id, list(keys))))


def _is_of(project_id: int, document: Document) -> ColumnElement[bool]:
    if document.piece:
        return _has_key(project_id, [piece_id(document.piece["of"], 1)])
    return pdfs.c.document_id == document.id


def _has_key(project_id: int, keys: list[str]) -> ColumnElement[bool]:
    return pdfs.c.document_id.in_(
        select(documents.c.id).where(documents.c.project_id == project_id, documents.c.user_key.in_(keys))
    )


def _moved(page: Page, document: Document) -> Page:
    offset = document.piece["start"] if document.piece else 0
    return page._replace(start=page.start - offset, end=page.end - offset)
