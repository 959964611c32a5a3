"""Who is in a project, which documents go to several people, and which comments a reviewer has read."""

from sqlalchemy import Column, Double, ForeignKey, Index, Integer, Table, Text, UniqueConstraint

from spanloop.store.columns import JsonText, RowId
from spanloop.store.declaring import metadata, only_where, owner, required, table_with_id
from spanloop.store.tables import reviews, tasks


def _key(name: str, table: str) -> Column[int]:
    return Column(name, RowId, ForeignKey(f"{table}.id", ondelete="CASCADE"), primary_key=True)


members = Table(
    "members",
    metadata,
    _key("project_id", "projects"),
    _key("user_id", "users"),
    Column("role", Text),  # null for the role of the person's account
)

invitations = table_with_id(
    "invitations",
    owner("project_id", "projects"),
    required("role", Text),
    required("digest", Text),
    required("expires_at", Double),
    UniqueConstraint("digest"),
)

overlaps = Table(
    "overlaps",
    metadata,
    _key("document_id", "documents"),
    required("people", Integer),
    Column("proposals", JsonText),  # what the first of them was shown, and so all are
)

read_comments = Table(
    "read_comments",
    metadata,
    _key("document_id", "documents"),
    required("review_id", RowId),  # the latest review at the time
)

# A claim must never step over what is assigned to others, which may be most of the queue.
_ORDER = tasks.c["project_id", "kind", "generation", "priority"]
Index("ix_tasks_unassigned", *_ORDER, **only_where("assignee_id IS NULL"))
Index("ix_tasks_assigned", tasks.c.assignee_id, *_ORDER, **only_where("assignee_id IS NOT NULL"))
Index("ix_reviews_commented", reviews.c.document_id, reviews.c.id, **only_where("comment IS NOT NULL"))
