"""What search keeps beside the word index."""

from sqlalchemy import PrimaryKeyConstraint, Table, Text

from spanloop.store.columns import RowId
from spanloop.store.declaring import metadata, owner, required

vocabularies = Table(
    "vocabularies",
    metadata,
    owner("project_id", "projects"),
    required("last_id", RowId),  # of its stretch of documents, which begins where the one before ends
    required("words", Text),  # each once, with a space on both sides
    PrimaryKeyConstraint("project_id", "last_id"),
)
