"""Index large projects."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _count_documents()
    _count_reviews()
    op.create_table(
        "vocabularies",
        sa.Column("project_id", _ID, nullable=False),
        sa.Column("last_id", _ID, nullable=False),
        sa.Column("words", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], "fk_vocabularies_project_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("project_id", "last_id", name="pk_vocabularies"),
    )


def _create_counts(name: str, keys: list[sa.Column[Any]], figures: list[str]) -> None:
    op.create_table(
        name,
        sa.Column("import_id", _ID, nullable=False),
        *keys,
        *(sa.Column(figure, sa.BigInteger(), nullable=False) for figure in figures),
        sa.ForeignKeyConstraint(["import_id"], ["imports.id"], f"fk_{name}_import_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("import_id", *(key.name for key in keys), name=f"pk_{name}"),
    )


def _count_documents() -> None:
    keys = [
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("held_out", sa.Boolean(), nullable=False),
    ]
    _create_counts("document_counts", keys, ["documents"])
    op.execute(
        "INSERT INTO document_counts SELECT import_id, state, held_out, count(*) FROM documents "
        "WHERE import_id IS NOT NULL GROUP BY project_id, state, held_out, import_id"
    )


def _count_reviews() -> None:
    figures = ["verdicts", "reviewed", "flagged", "skipped", "timed", "milliseconds"]
    _create_counts("review_counts", [sa.Column("author", _ID, nullable=False)], figures)
    stands = "change_id IS NULL AND withdrawn_by IS NULL"
    read = f"{stands} AND status = 'done' AND coverage_id IS NOT NULL"
    timed = f"{read} AND seconds BETWEEN 0 AND 86400"
    op.execute(
        f"""
        INSERT INTO review_counts
        SELECT documents.import_id, coalesce(user_id, 0),
            count(CASE WHEN status <> 'skipped' THEN 1 END),
            count(DISTINCT CASE WHEN {read} THEN document_id END),
            count(DISTINCT CASE WHEN {stands} AND status = 'flagged' THEN document_id END),
            count(DISTINCT CASE WHEN {stands} AND status = 'skipped' THEN document_id END),
            count(DISTINCT CASE WHEN {timed} THEN document_id END),
            sum(CASE WHEN {timed} THEN CAST(round(seconds * 1000) AS BIGINT) ELSE 0 END)
        FROM reviews JOIN documents ON documents.id = document_id
        WHERE coalesce(reviews.import_id, documents.import_id) = documents.import_id
            OR reviews.import_id IN (SELECT id FROM imports WHERE committed)
        GROUP BY documents.import_id, coalesce(user_id, 0)
        """
    )
