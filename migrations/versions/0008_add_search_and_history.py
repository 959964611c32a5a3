"""Add the index of words, changes that can be undone, retired labels and likely mistakes.

A later migration that remakes `documents` on SQLite must make the trigger again.
"""

import sqlalchemy as sa
from alembic import op

from spanloop.store import word_index

revision = "0008"
down_revision = "0007"

_ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("imports", sa.Column("undone_at", sa.Double()))
    op.add_column("labels", sa.Column("fate", sa.Text()))
    op.add_column("labels", sa.Column("merged_into", _ROW_ID))
    for name in ("change_id", "withdrawn_by"):
        op.add_column("reviews", sa.Column(name, _ROW_ID))
        _partial_index(f"ix_reviews_{name}", "reviews", [name], f"{name} IS NOT NULL")
    _partial_index(
        "ix_documents_reviewed",
        "documents",
        ["project_id", "id", "state", "label_marks"],
        "state <> 'unlabelled'",
    )
    _add_changes()
    _add_findings()
    _add_word_index()


def _partial_index(name: str, table: str, columns: list[str], condition: str) -> None:
    op.create_index(
        name, table, columns, sqlite_where=sa.text(condition), postgresql_where=sa.text(condition)
    )


def _owner(name: str, table: str) -> sa.Column[int]:
    return sa.Column(name, _ROW_ID, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False)


def _add_changes() -> None:
    op.create_table(
        "changes",
        sa.Column("id", _ROW_ID, primary_key=True),
        _owner("project_id", "projects"),
        sa.Column("user_id", _ROW_ID, sa.ForeignKey("users.id")),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("label_id", _ROW_ID),
        sa.Column("data_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("undone_at", sa.Double()),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_changes_project_id_id", "changes", ["project_id", "id"])


def _add_findings() -> None:
    op.create_table(
        "findings",
        sa.Column("id", _ROW_ID, primary_key=True),
        _owner("project_id", "projects"),
        _owner("document_id", "documents"),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("score", sa.Double(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("marked", "proposed", "evidence")),
        sa.Column("change_id", _ROW_ID),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_findings_project_id_state_score", "findings", ["project_id", "state", "score"])
    op.create_index("ix_findings_document_id", "findings", ["document_id"])


def _add_word_index() -> None:
    if op.get_bind().dialect.name == "sqlite":
        op.execute("CREATE VIRTUAL TABLE document_words USING fts5(words, tokenize=ascii, columnsize=0)")
        # Merging segments less often makes an import quicker, and a search hardly slower.
        op.execute("INSERT INTO document_words (document_words, rank) VALUES ('automerge', 16)")
        op.execute(
            "CREATE TRIGGER forget_words AFTER DELETE ON documents "
            "BEGIN DELETE FROM document_words WHERE rowid = old.id; END"
        )
        word_index.add_all(op.get_bind())
    else:
        op.execute(
            "CREATE TABLE document_words (rowid bigint PRIMARY KEY REFERENCES documents ON DELETE CASCADE, "
            "words text NOT NULL, terms tsvector NOT NULL)"
        )
        word_index.add_all(op.get_bind())
        op.execute("CREATE INDEX ix_document_words_terms ON document_words USING gin (terms)")
        op.execute("ANALYZE document_words")
