"""The pages of the PDF that a document came from."""

from typing import Annotated, Any

from flask import Response
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from spanloop.pdfs import engine
from spanloop.pdfs.pages import Reading, described, placed_words
from spanloop.store import documents, labels, pdfs
from spanloop.store.documents import Document

from ..context import current_project, reading
from .routing import endpoint


class PdfPage(BaseModel):
    number: int
    start: int = Field(description="Of its text in the document's. For a piece, it may lie outside.")
    end: int
    width: float = Field(description="In points.")
    height: float
    reading: Reading = Field(description="Where its text came from: the file, Tesseract, or nowhere.")


class Outline(BaseModel):
    pages: list[PdfPage]


class PlacedWord(BaseModel):
    start: int
    end: int
    box: list[float] = Field(description="Left, top, right and bottom, as shares of the page's size.")


class PageWithWords(PdfPage):
    words: list[PlacedWord]


class PictureQuery(BaseModel):
    width: Annotated[int, Field(ge=100, le=3000, description="In pixels.")] = 1200


@endpoint("GET", "/projects/<project>/documents/<id:document>/pages", "annotator", Outline)
def list_pages(document: int) -> dict[str, Any]:
    """The PDF pages that a document stands on, if any."""
    with reading() as connection:
        pages = pdfs.outline(connection, current_project().id, _document(connection, document))
    return {"pages": list(map(described, pages))}


@endpoint(
    "GET", "/projects/<project>/documents/<id:document>/pages/<number:page>", "annotator", PageWithWords
)
def page_words(document: int, page: int) -> dict[str, Any]:
    """Where each of the document's words stands on one page."""
    with reading() as connection:
        stored = _document(connection, document)
        found, _ = pdfs.page(connection, current_project().id, stored, page)
    return described(found) | {"words": placed_words(found, len(stored.text))}


@endpoint(
    "GET",
    "/projects/<project>/documents/<id:document>/pages/<number:page>/image",
    "annotator",
    engine.PICTURE_TYPE,
)
def page_image(document: int, page: int, query: PictureQuery) -> Response:
    """A picture of one page."""
    with reading() as connection:
        _, stored = pdfs.page(connection, current_project().id, _document(connection, document), page)

    def content() -> bytes:
        with reading() as connection:
            return pdfs.content(connection, stored)

    with engine.opened(content, stored.digest) as pdf:
        return Response(pdf.picture(page, query.width), mimetype=engine.PICTURE_TYPE)


def _document(connection: Connection, document_id: int) -> Document:
    return documents.by_id(connection, labels.load(connection, current_project().id), document_id)
