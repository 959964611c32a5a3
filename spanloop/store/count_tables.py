"""Running counts, which `totals` keeps. They go by the import of the document, and are hidden with it."""

from sqlalchemy import BigInteger, Boolean, PrimaryKeyConstraint, Table, Text

from spanloop.store.columns import RowId
from spanloop.store.declaring import metadata, owner, required

document_counts = Table(
    "document_counts",
    metadata,
    owner("import_id", "imports"),
    required("state", Text),
    required("held_out", Boolean),
    required("documents", BigInteger),
    PrimaryKeyConstraint("import_id", "state", "held_out"),
)

review_counts = Table(
    "review_counts",
    metadata,
    owner("import_id", "imports"),
    required("author", RowId),  # 0 for reviews that name nobody
    required("verdicts", BigInteger),  # all but skips, whether or not they still count
    # The next four are numbers of documents, and leave out bulk changes and work that was set aside.
    required("reviewed", BigInteger),
    required("flagged", BigInteger),
    required("skipped", BigInteger),
    required("timed", BigInteger),
    required("milliseconds", BigInteger),
    PrimaryKeyConstraint("import_id", "author"),
)
