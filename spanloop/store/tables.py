"""The data model. Times are seconds since the epoch. A change here needs a migration."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    or_,
    select,
)

from spanloop.store.columns import AnyText, JsonText, RowId
from spanloop.store.declaring import metadata, only_where, owner, reference, required, table_with_id

site_values = Table("site_values", metadata, Column("name", Text, primary_key=True), required("value", Text))

users = table_with_id(
    "users",
    required("name", AnyText),
    required("folded_name", AnyText),
    required("role", Text),
    Column("password_hash", Text),
    required("active", Boolean, True),
    required("sees_open_projects", Boolean, True),  # until an admin chooses their projects
    # The import that named this person, and takes the account with it if it fails.
    Column("import_id", RowId),
    required("created_at", Double),
    UniqueConstraint("folded_name"),
)

tokens = table_with_id(
    "tokens",
    owner("user_id", "users"),
    required("purpose", Text),
    required("digest", Text),
    Column("name", AnyText),
    required("created_at", Double),
    Column("expires_at", Double),
    UniqueConstraint("digest"),
)

sign_in_attempts = table_with_id(
    "sign_in_attempts",
    required("name_hash", BigInteger),  # people type passwords into the name field by mistake
    required("address", AnyText),
    required("created_at", Double),
)

projects = table_with_id(
    "projects",
    required("name", AnyText),
    required("guidelines", AnyText, ""),
    Column("encoder", AnyText),
    Column("live_model", Integer),  # the model's number
    required("generation", Integer, 0),  # rises whenever a model goes live, a rollback included
    required("data_version", BigInteger, 0),  # rises by one for each change to a training document
    required("data_epoch", Integer, 0),  # rises when training data is withdrawn
    required("attempted_version", BigInteger, 0),  # the data version when training was last tried
    required("attempted_at", Double),
    required("is_open", Boolean, True),  # until an admin chooses its members
    required("overlap_share", Double, 0),
    required("overlap_people", Integer, 2),
    required("created_at", Double),
    UniqueConstraint("name"),
)

imports = table_with_id(
    "imports",
    owner("project_id", "projects"),
    required("files", JsonText),
    required("held_out", Boolean, False),  # it held out documents that the hash would not have
    required("committed", Boolean, False),
    required("created_at", Double),
    Column("undone_at", Double),
)

labels = table_with_id(
    "labels",
    owner("project_id", "projects"),
    reference("import_id", "imports"),
    required("name", AnyText),
    # Reviews and models name a label by id, so its row outlives its use.
    Column("fate", Text),  # retired, merged, or undone with its import; null while it is in use
    Column("merged_into", RowId),
    UniqueConstraint("project_id", "name"),
)

# Reviews share these rows, so an import can fill in its labels once it has met them all, and a new
# label can be declared absent from a million reviews by changing a few rows.
coverages = table_with_id(
    "coverages",
    owner("project_id", "projects"),
    reference("import_id", "imports"),
    required("label_ids", JsonText),
)

documents = table_with_id(
    "documents",
    owner("project_id", "projects"),
    reference("import_id", "imports"),
    required("user_key", AnyText),  # the user's id for it
    required("key_is_number", Boolean),
    required("fingerprint", BigInteger),  # of its text or, for a piece, of the whole text
    required("held_out", Boolean),
    # These two follow from the reviews, and are kept here for filters and counts.
    required("state", Text),
    required("label_marks", Text),
    Column("meta", JsonText),
    Column("fields", JsonText),
    Column("piece", JsonText),  # where it stood in a document that was split
    required("text", AnyText),  # last, so that SQLite reads the other columns without paging through it
    UniqueConstraint("project_id", "user_key"),
    Index(None, "project_id", "id"),
    Index("ix_documents_pieces", "project_id", **only_where("piece IS NOT NULL")),
    Index(None, "project_id", "state", "held_out", "import_id"),
    Index(
        "ix_documents_reviewed",
        *("project_id", "id", "state", "label_marks"),
        **only_where("state <> 'unlabelled'"),
    ),
)

reviews = table_with_id(
    "reviews",
    owner("document_id", "documents"),
    reference("user_id", "users"),
    reference("import_id", "imports"),
    reference("coverage_id", "coverages"),
    required("status", Text),
    required("ruling", Boolean),
    required("spans", JsonText),  # [start, end, label id, origin, attributes or null]
    Column("rejected", JsonText),  # [start, end, label id]
    Column("comment", AnyText),
    Column("shown_model", Integer),
    Column("seconds", Double),
    Column("repeat_key", AnyText),
    required("created_at", Double),
    Column("change_id", RowId),  # the bulk labelling or the fix that made it
    Column("withdrawn_by", RowId),  # the change for whose sake it does not count
    Index(None, "document_id"),
    Index(None, "user_id", "status", "document_id", **only_where("user_id IS NOT NULL")),
    Index(None, "change_id", **only_where("change_id IS NOT NULL")),
    Index(None, "withdrawn_by", **only_where("withdrawn_by IS NOT NULL")),
)

# Something done to many reviews at once, which can be undone at once.
changes = table_with_id(
    "changes",
    owner("project_id", "projects"),
    reference("user_id", "users"),
    required("kind", Text),
    required("summary", AnyText),
    Column("label_id", RowId),  # that was merged away
    required("data_version", BigInteger),  # the project's, just before
    required("created_at", Double),
    Column("undone_at", Double),
    Index(None, "project_id", "id"),
)

tasks = table_with_id(
    "tasks",
    owner("project_id", "projects"),
    owner("document_id", "documents"),
    reference("import_id", "imports"),
    required("kind", Text),
    required("slot", Integer, 0),  # `queue` says what this and the generation hold in overlaps and checks
    required("generation", Integer, 0),  # of the model that set the priority; 0 for a random one
    required("priority", Double),
    reference("assignee_id", "users"),
    reference("holder_id", "users"),
    Column("leased_at", Double),
    Column("lease_ends_at", Double),
    UniqueConstraint("document_id", "kind", "slot"),
    Index(None, "project_id", "kind", "generation", "priority"),
    Index(None, "holder_id", "project_id", **only_where("holder_id IS NOT NULL")),
)

models = table_with_id(
    "models",
    owner("project_id", "projects"),
    required("number", Integer),
    required("encoder", AnyText),
    required("label_ids", JsonText),
    Column("folder", Text),  # null once pruned
    required("data_version", BigInteger),
    required("data_epoch", Integer),
    required("documents", Integer),
    required("seconds", Double),
    required("device", Text),
    required("scores", JsonText),
    required("verdict", Text),
    required("chosen", Boolean, False),  # by an admin, or by a thorough training
    required("created_at", Double),
    UniqueConstraint("project_id", "number"),
)

predictions = Table(
    "predictions",
    metadata,
    Column("document_id", RowId, ForeignKey("documents.id", ondelete="CASCADE"), primary_key=True),
    Column("source", Text, primary_key=True),  # "model", or "import:" and the import's id
    reference("import_id", "imports"),
    Column("model", Integer),
    Column("uncertainty", Double),
    Column("reason", JsonText),  # why the document has its place in the queue
    required("label_marks", Text),
    required("suggestions", JsonText),  # [start, end, label id, confidence]
    required("alternatives", JsonText),
)

phrases = Table(
    "phrases",
    metadata,
    Column("project_id", RowId, ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True),
    Column("lead", AnyText, primary_key=True),  # its first two words
    Column("phrase", AnyText, primary_key=True),
    Column("label_id", RowId, ForeignKey("labels.id", ondelete="CASCADE"), primary_key=True),
    required("accepted", Integer),
    required("rejected", Integer),
    required("data_version", BigInteger),
)

jobs = table_with_id(
    "jobs",
    owner("project_id", "projects"),
    required("kind", Text),
    required("lane", Text),
    required("state", Text),
    required("parameters", JsonText),
    required("attended", Boolean),  # run by a command that waits for it, so no worker may take it over
    required("attempt", Integer, 0),
    required("cancelling", Boolean, False),
    Column("progress", Double),
    required("message", AnyText, ""),
    Column("error", AnyText),
    Column("result", JsonText),
    Column("heartbeat_at", Double),
    required("created_at", Double),
    Column("finished_at", Double),
    Column("deaths", Integer, nullable=False, server_default="0"),  # of processes that were running it
    Column("not_before", Double),  # after a failure that may pass, such as a full disk
    Column("holding", JsonText),  # the documents that a rescoring is busy with, which the others leave alone
    Index(None, "state", "lane"),
    Index(None, "project_id", "lane", "heartbeat_at"),
    Index(None, "project_id", "kind", "id"),
    # The database itself allows a project one training and one import at a time. Workers share rescoring.
    Index(
        "one_running_job",
        "project_id",
        "kind",
        unique=True,
        **only_where("state = 'running' AND lane = 'batch' AND kind <> 'score'"),
    ),
)

workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),
    required("lanes", JsonText),
    Column("problem", AnyText),
    required("seen_at", Double),
)


def visible(table: Table) -> ColumnElement[bool]:
    """Leaves out reviews that were withdrawn, and the rows of imports that are not yet committed."""
    unfinished = select(imports.c.id).where(~imports.c.committed)
    committed = or_(table.c.import_id.is_(None), table.c.import_id.not_in(unfinished))
    return committed & reviews.c.withdrawn_by.is_(None) if table is reviews else committed
