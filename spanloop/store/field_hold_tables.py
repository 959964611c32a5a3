"""The documents that people have open in Field review."""

from sqlalchemy import Double, PrimaryKeyConstraint, Table

from spanloop.store.declaring import metadata, owner, required

field_holds = Table(
    "field_holds",
    metadata,
    owner("project_id", "projects"),
    owner("user_id", "users"),
    owner("document_id", "documents"),
    required("ends_at", Double),
    PrimaryKeyConstraint("project_id", "user_id"),
)
