"""Likely mistakes. They hold offsets and counts, never text."""

from sqlalchemy import Column, Double, Index, Text

from spanloop.store.columns import JsonText, RowId
from spanloop.store.declaring import owner, required, table_with_id

findings = table_with_id(
    "findings",
    owner("project_id", "projects"),
    owner("document_id", "documents"),
    required("state", Text),  # open, fixed or dismissed
    required("score", Double),
    required("marked", JsonText),  # [start, end, label id] of each span that seems wrong
    required("proposed", JsonText),  # and of each that would take their place
    required("evidence", JsonText),
    Column("change_id", RowId),  # its fix
    Index(None, "project_id", "state", "score"),
    Index(None, "document_id"),
)
