"""The PDFs that documents came from. As rows, they are hidden, deleted and backed up like the text."""

from sqlalchemy import Column, Double, ForeignKey, Index, Integer, LargeBinary, Table, Text

from spanloop.store.columns import JsonText, RowId
from spanloop.store.declaring import metadata, only_where, required

pdfs = Table(
    "pdfs",
    metadata,
    # Of a document that was split, its first piece.
    Column("document_id", RowId, ForeignKey("documents.id", ondelete="CASCADE"), primary_key=True),
    # Only if the file came later than its document.
    Column("import_id", RowId, ForeignKey("imports.id", ondelete="CASCADE")),
    required("digest", Text),
    required("content", LargeBinary),
    Index(None, "import_id", **only_where("import_id IS NOT NULL")),
)

pdf_pages = Table(
    "pdf_pages",
    metadata,
    Column("document_id", RowId, ForeignKey("pdfs.document_id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    required("text_start", Integer),
    required("text_end", Integer),
    required("width", Double),
    required("height", Double),
    required("reading", Text),
    required("words", JsonText),  # [start, end, left, top, right, bottom]
)
