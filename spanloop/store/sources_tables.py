"""Teachers, rules and imported suggestions, and what they marked."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, PrimaryKeyConstraint, Table, Text

from spanloop.store.columns import AnyText, JsonText, RowId
from spanloop.store.declaring import metadata, only_where, owner, required, table_with_id
from spanloop.store.tables import predictions

sources = table_with_id(
    "sources",
    owner("project_id", "projects"),
    required("name", AnyText),
    required("kind", Text),
    required("summary", AnyText),
    required("teaches", Boolean),
    required("removed", Boolean, False),  # hidden at once; a job then deletes its output
    required("revision", Integer, 0),  # rises when the definition changes, which outdates its output
    required("read_through", RowId, 0),  # it has read every document up to this id
    required("documents_read", BigInteger, 0),
    required("documents_taught", BigInteger, 0),  # how many it had read when it last asked for a training
    Column("data_version", BigInteger),  # the project's, at that moment
    Column("problem", AnyText),
    Column("own_labels", JsonText),  # null until a job has loaded it
    required("import_ids", JsonText, []),
    required("tallies", JsonText, []),  # [label id, *counts], against the reviews of training documents
    required("definition", JsonText),  # last, as it may hold a long word list
    Index(None, "project_id"),
)

source_labels = Table(
    "source_labels",
    metadata,
    owner("source_id", "sources"),
    required("name", AnyText),  # the source's own
    owner("label_id", "labels"),
    PrimaryKeyConstraint("source_id", "name"),
)

source_spans = Table(
    "source_spans",
    metadata,
    owner("document_id", "documents"),
    owner("source_id", "sources"),
    required("revision", Integer),
    # [start, end, the source's own label], so that another mapping needs no second reading. Null if none.
    Column("spans", JsonText),
    PrimaryKeyConstraint("document_id", "source_id"),
    Index(None, "source_id", "document_id"),
    Index("ix_source_spans_marked", "source_id", "document_id", **only_where("spans IS NOT NULL")),
)

Index(
    "ix_predictions_imported",
    predictions.c.import_id,
    predictions.c.document_id,
    **only_where("import_id IS NOT NULL"),
)
