"""Fields. Their known values are in `documents.fields`, by the label's name."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, PrimaryKeyConstraint, Table, Text

from spanloop.store.columns import JsonText, RowId
from spanloop.store.declaring import metadata, only_where, owner, reference, required, table_with_id
from spanloop.store.tables import documents

Index(
    "ix_documents_known_values",
    *documents.c["project_id", "held_out", "id"],
    **only_where("fields IS NOT NULL"),
)

fields = Table(
    "fields",
    metadata,
    owner("label_id", "labels"),
    required("type", Text),
    required("many", Boolean),
    required("proposed", Boolean),  # no admin has set it, so it follows the known values
    required("by_value", Boolean),  # it became a field before any span had its label
    PrimaryKeyConstraint("label_id"),
)

field_settings = Table(
    "field_settings",
    metadata,
    owner("project_id", "projects"),
    required("accuracy", Double),
    Column("day_first", Boolean),  # this and the next are null until they are settled
    Column("decimal_comma", Boolean),
    required("second_opinion", Boolean),
    PrimaryKeyConstraint("project_id"),
)

confirmations = table_with_id(
    "confirmations",
    owner("document_id", "documents"),
    owner("label_id", "labels"),
    reference("user_id", "users"),
    required("change", JsonText),  # {"to": value}, with "from" if one was known before
    required("created_at", Double),
    Column("withdrawn_by", RowId),  # the change for whose sake it does not count
    Index(None, "document_id"),
)

value_merges = Table(
    "value_merges",
    metadata,
    owner("import_id", "imports"),
    owner("document_id", "documents"),
    required("changes", JsonText),  # [label id, before, after], where each value is [value], or [] if unknown
    PrimaryKeyConstraint("import_id", "document_id"),
    Index(None, "document_id"),
)

field_answers = Table(
    "field_answers",
    metadata,
    owner("document_id", "documents"),
    owner("project_id", "projects"),
    required("generation", Integer),  # the project's, when a document outside the queue was answered
    Column("certainty", Double),  # of its least certain open field; null once none is open
    required("answers", JsonText),  # by label id
    PrimaryKeyConstraint("document_id"),
    Index(None, "project_id", "certainty", "document_id"),
)

# A row for each document rather than one report, so that a deleted document takes its values with it.
field_results = Table(
    "field_results",
    metadata,
    owner("document_id", "documents"),
    owner("project_id", "projects"),
    required("model", Integer),  # its number
    required("characters", Integer),
    required("results", JsonText),  # by label id
    PrimaryKeyConstraint("document_id", "model"),
    Index(None, "project_id", "model"),
)
