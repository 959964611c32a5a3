"""Add progress and attributes."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "attributes",
        sa.Column("id", ROW_ID, primary_key=True),
        _owner("project_id", "projects"),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("choices", sa.Text(), nullable=False),
        sa.UniqueConstraint("project_id", "name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "suggested_values",
        _owner("document_id", "documents"),
        sa.Column("source", sa.Text(), nullable=False),
        _owner("import_id", "imports", nullable=True),
        sa.Column("spans", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("document_id", "source"),
    )
    _partial_index("ix_suggested_values_import_id", "suggested_values", "import_id", "import_id IS NOT NULL")
    op.create_table(
        "held_out_results",
        _owner("model_id", "models"),
        sa.Column("outcomes", sa.Text(), nullable=False),
        sa.Column("gain", sa.Text()),
        sa.PrimaryKeyConstraint("model_id"),
    )
    op.create_table(
        "held_out_errors",
        sa.Column("id", ROW_ID, primary_key=True),
        _owner("model_id", "models"),
        _owner("document_id", "documents"),
        sa.Column("kind", sa.Text(), nullable=False),
        *(
            column
            for side in ("right", "found")
            for column in (
                sa.Column(f"{side}_start", sa.Integer()),
                sa.Column(f"{side}_end", sa.Integer()),
                _owner(f"{side}_label_id", "labels", nullable=True),
            )
        ),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_held_out_errors_model_id_kind", "held_out_errors", ["model_id", "kind"])
    op.create_index("ix_held_out_errors_document_id", "held_out_errors", ["document_id"])
    _partial_index("ix_reviews_made_here", "reviews", "id", "import_id IS NULL")


def _owner(name: str, table: str, *, nullable: bool = False) -> sa.Column[Any]:
    return sa.Column(name, ROW_ID, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=nullable)


def _partial_index(name: str, table: str, column: str, condition: str) -> None:
    op.create_index(
        name, table, [column], sqlite_where=sa.text(condition), postgresql_where=sa.text(condition)
    )
