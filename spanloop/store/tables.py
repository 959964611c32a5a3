"""The data model. Times are seconds since the epoch. A change here needs a migration."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    or_,
    select,
    text,
)
from sqlalchemy.sql.schema import SchemaItem

from spanloop.store.columns import AnyText, JsonText, RowId

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


def _table(name: str, *items: SchemaItem) -> Table:
    # Ids appear in open tabs and in Redis, so a deleted row's id must never come back.
    return Table(name, metadata, Column("id", RowId, primary_key=True), *items, sqlite_autoincrement=True)


def _required(name: str, kind: Any, default: Any = None) -> Column[Any]:
    return Column(name, kind, nullable=False, default=default)


def _owner(name: str, table: str) -> Column[int]:
    return Column(name, RowId, ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False)


def _reference(name: str, table: str) -> Column[int]:
    return Column(name, RowId, ForeignKey(f"{table}.id"))


def _where(condition: str) -> dict[str, Any]:
    return {"sqlite_where": text(condition), "postgresql_where": text(condition)}


site_values = Table("site_values", metadata, Column("name", Text, primary_key=True), _required("value", Text))

users = _table(
    "users",
    _required("name", AnyText),
    _required("folded_name", AnyText),
    _required("role", Text),
    Column("password_hash", Text),
    _required("active", Boolean, True),
    # The import that named this person, and takes the account with it if it fails.
    Column("import_id", RowId),
    _required("created_at", Double),
    UniqueConstraint("folded_name"),
)

tokens = _table(
    "tokens",
    _owner("user_id", "users"),
    _required("purpose", Text),
    _required("digest", Text),
    _required("created_at", Double),
    Column("expires_at", Double),
    UniqueConstraint("digest"),
)

sign_in_attempts = _table(
    "sign_in_attempts",
    _required("name_hash", BigInteger),  # people type passwords into the name field by mistake
    _required("address", AnyText),
    _required("created_at", Double),
)

projects = _table(
    "projects",
    _required("name", AnyText),
    _required("guidelines", AnyText, ""),
    Column("encoder", AnyText),
    Column("live_model", Integer),  # the model's number
    _required("generation", Integer, 0),  # rises whenever a model goes live, a rollback included
    _required("data_version", BigInteger, 0),  # rises by one for each change to a training document
    _required("data_epoch", Integer, 0),  # rises when training data is withdrawn
    _required("attempted_version", BigInteger, 0),  # the data version when training was last tried
    _required("attempted_at", Double),
    _required("created_at", Double),
    UniqueConstraint("name"),
)

imports = _table(
    "imports",
    _owner("project_id", "projects"),
    _required("files", JsonText),
    _required("held_out", Boolean, False),  # it held out documents that the hash would not have
    _required("committed", Boolean, False),
    _required("created_at", Double),
)

labels = _table(
    "labels",
    _owner("project_id", "projects"),
    _reference("import_id", "imports"),
    _required("name", AnyText),
    UniqueConstraint("project_id", "name"),
)

# Reviews share these rows, so an import can fill in its labels once it has met them all, and a new
# label can be declared absent from a million reviews by changing a few rows.
coverages = _table(
    "coverages",
    _owner("project_id", "projects"),
    _reference("import_id", "imports"),
    _required("label_ids", JsonText),
)

documents = _table(
    "documents",
    _owner("project_id", "projects"),
    _reference("import_id", "imports"),
    _required("user_key", AnyText),  # the user's id for it
    _required("key_is_number", Boolean),
    _required("fingerprint", BigInteger),  # of its text or, for a piece, of the whole text
    _required("held_out", Boolean),
    # These two follow from the reviews, and are kept here for filters and counts.
    _required("state", Text),
    _required("label_marks", Text),
    Column("meta", JsonText),
    Column("fields", JsonText),
    Column("piece", JsonText),  # where it stood in a document that was split
    _required("text", AnyText),  # last, so that SQLite reads the other columns without paging through it
    UniqueConstraint("project_id", "user_key"),
    Index(None, "project_id", "id"),
    Index("ix_documents_pieces", "project_id", **_where("piece IS NOT NULL")),
    Index(None, "project_id", "state", "held_out", "import_id"),
)

reviews = _table(
    "reviews",
    _owner("document_id", "documents"),
    _reference("user_id", "users"),
    _reference("import_id", "imports"),
    _reference("coverage_id", "coverages"),
    _required("status", Text),
    _required("ruling", Boolean),
    _required("spans", JsonText),  # [start, end, label id, origin, attributes or null]
    Column("rejected", JsonText),  # [start, end, label id]
    Column("comment", AnyText),
    Column("shown_model", Integer),
    Column("seconds", Double),
    Column("repeat_key", AnyText),
    _required("created_at", Double),
    Index(None, "document_id"),
    Index(None, "user_id", "status", "document_id", **_where("user_id IS NOT NULL")),
)

tasks = _table(
    "tasks",
    _owner("project_id", "projects"),
    _owner("document_id", "documents"),
    _reference("import_id", "imports"),
    _required("kind", Text),
    _required("slot", Integer, 0),
    _required("generation", Integer, 0),  # of the model that set the priority; 0 for a random one
    _required("priority", Double),
    _reference("assignee_id", "users"),
    _reference("holder_id", "users"),
    Column("leased_at", Double),
    Column("lease_ends_at", Double),
    UniqueConstraint("document_id", "kind", "slot"),
    Index(None, "project_id", "kind", "generation", "priority"),
    Index(None, "holder_id", "project_id", **_where("holder_id IS NOT NULL")),
)

models = _table(
    "models",
    _owner("project_id", "projects"),
    _required("number", Integer),
    _required("encoder", AnyText),
    _required("label_ids", JsonText),
    Column("folder", Text),  # null once pruned
    _required("data_version", BigInteger),
    _required("data_epoch", Integer),
    _required("documents", Integer),
    _required("seconds", Double),
    _required("device", Text),
    _required("scores", JsonText),
    _required("verdict", Text),
    _required("chosen", Boolean, False),  # by an admin
    _required("created_at", Double),
    UniqueConstraint("project_id", "number"),
)

predictions = Table(
    "predictions",
    metadata,
    Column("document_id", RowId, ForeignKey("documents.id", ondelete="CASCADE"), primary_key=True),
    Column("source", Text, primary_key=True),  # "model", or "import:" and the import's id
    _reference("import_id", "imports"),
    Column("model", Integer),
    Column("uncertainty", Double),
    _required("label_marks", Text),
    _required("suggestions", JsonText),  # [start, end, label id, confidence]
    _required("alternatives", JsonText),
)

phrases = Table(
    "phrases",
    metadata,
    Column("project_id", RowId, ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True),
    Column("lead", AnyText, primary_key=True),  # its first two words
    Column("phrase", AnyText, primary_key=True),
    Column("label_id", RowId, ForeignKey("labels.id", ondelete="CASCADE"), primary_key=True),
    _required("accepted", Integer),
    _required("rejected", Integer),
    _required("data_version", BigInteger),
)

jobs = _table(
    "jobs",
    _owner("project_id", "projects"),
    _required("kind", Text),
    _required("lane", Text),
    _required("state", Text),
    _required("parameters", JsonText),
    _required("attended", Boolean),  # run by a command that waits for it, so no worker may take it over
    _required("attempt", Integer, 0),
    _required("cancelling", Boolean, False),
    Column("progress", Double),
    _required("message", AnyText, ""),
    Column("error", AnyText),
    Column("result", JsonText),
    Column("heartbeat_at", Double),
    _required("created_at", Double),
    Column("finished_at", Double),
    Index(None, "state", "lane"),
    Index(None, "project_id", "kind", "id"),
    # The database itself allows a project one training, one import and one rescoring at a time.
    Index(
        "one_running_job", "project_id", "kind", unique=True, **_where("state = 'running' AND lane = 'batch'")
    ),
)

workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),
    _required("lanes", JsonText),
    Column("problem", AnyText),
    _required("seen_at", Double),
)


def visible(table: Table) -> ColumnElement[bool]:
    """Leaves out the rows of imports that have not reached their last commit."""
    unfinished = select(imports.c.id).where(~imports.c.committed)
    return or_(table.c.import_id.is_(None), table.c.import_id.not_in(unfinished))
