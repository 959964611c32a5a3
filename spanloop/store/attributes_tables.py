"""Span attributes. People's values are not here: they are keys on the spans of their reviews."""

from sqlalchemy import Column, ForeignKey, Index, Table, Text, UniqueConstraint

from spanloop.store.columns import AnyText, JsonText, RowId
from spanloop.store.declaring import metadata, only_where, owner, required, table_with_id

attributes = table_with_id(
    "attributes",
    owner("project_id", "projects"),
    required("name", AnyText),
    required("choices", JsonText),  # its values, in order
    UniqueConstraint("project_id", "name"),
)

suggested_values = Table(
    "suggested_values",
    metadata,
    Column("document_id", RowId, ForeignKey("documents.id", ondelete="CASCADE"), primary_key=True),
    Column("source", Text, primary_key=True),  # "model", or "import:" and the import's id
    Column("import_id", RowId, ForeignKey("imports.id", ondelete="CASCADE")),
    required("spans", JsonText),  # [start, end, keys]
    Index(None, "import_id", **only_where("import_id IS NOT NULL")),
)
