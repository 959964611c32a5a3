"""How each model did on each held-out document. Its summed figures are in `models.scores`."""

from sqlalchemy import Column, ForeignKey, Index, Integer, Table, Text

from spanloop.store.columns import JsonText, RowId
from spanloop.store.declaring import metadata, only_where, owner, required, table_with_id
from spanloop.store.tables import reviews

held_out_results = Table(
    "held_out_results",
    metadata,
    Column("model_id", RowId, ForeignKey("models.id", ondelete="CASCADE"), primary_key=True),
    required("outcomes", JsonText),  # [document id, [[label id, outcome, count], ...]]
    Column("gain", JsonText),  # over a model that had about half as many reviews
)

held_out_errors = table_with_id(
    "held_out_errors",
    owner("model_id", "models"),
    owner("document_id", "documents"),
    required("kind", Text),
    Column("right_start", Integer),
    Column("right_end", Integer),
    Column("right_label_id", RowId, ForeignKey("labels.id", ondelete="CASCADE")),
    Column("found_start", Integer),
    Column("found_end", Integer),
    Column("found_label_id", RowId, ForeignKey("labels.id", ondelete="CASCADE")),
    Index(None, "model_id", "kind"),
    Index(None, "document_id"),
)

# The latest reviews that people made here may lie under a million imported ones.
Index("ix_reviews_made_here", reviews.c.id, **only_where("import_id IS NULL"))
