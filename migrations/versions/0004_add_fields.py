"""Add fields."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    valued = sa.text("fields IS NOT NULL")
    op.create_index(
        "ix_documents_known_values",
        "documents",
        ["project_id", "held_out", "id"],
        sqlite_where=valued,
        postgresql_where=valued,
    )
    _create(
        "fields",
        ["label_id"],
        ["label"],
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("many", sa.Boolean(), nullable=False),
        sa.Column("proposed", sa.Boolean(), nullable=False),
        sa.Column("by_value", sa.Boolean(), nullable=False),
    )
    _create(
        "field_settings",
        ["project_id"],
        ["project"],
        sa.Column("accuracy", sa.Double(), nullable=False),
        sa.Column("day_first", sa.Boolean()),
        sa.Column("decimal_comma", sa.Boolean()),
        sa.Column("second_opinion", sa.Boolean(), nullable=False),
    )
    _create(
        "confirmations",
        ["id"],
        ["document", "label"],
        sa.Column("id", _ROW_ID, nullable=False),
        sa.Column("user_id", _ROW_ID, sa.ForeignKey("users.id", name="fk_confirmations_user_id")),
        sa.Column("change", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("withdrawn_by", _ROW_ID),
    )
    op.create_index("ix_confirmations_document_id", "confirmations", ["document_id"])
    _create(
        "value_merges",
        ["import_id", "document_id"],
        ["import", "document"],
        sa.Column("changes", sa.Text(), nullable=False),
    )
    op.create_index("ix_value_merges_document_id", "value_merges", ["document_id"])
    _create(
        "field_answers",
        ["document_id"],
        ["document", "project"],
        sa.Column("generation", sa.Integer(), nullable=False),
        sa.Column("certainty", sa.Double()),
        sa.Column("answers", sa.Text(), nullable=False),
    )
    op.create_index(
        "ix_field_answers_project_id_certainty_document_id",
        "field_answers",
        ["project_id", "certainty", "document_id"],
    )
    _create(
        "field_results",
        ["document_id", "model"],
        ["document", "project"],
        sa.Column("model", sa.Integer(), nullable=False),
        sa.Column("characters", sa.Integer(), nullable=False),
        sa.Column("results", sa.Text(), nullable=False),
    )
    op.create_index("ix_field_results_project_id_model", "field_results", ["project_id", "model"])


def _create(table: str, key: list[str], owners: list[str], *columns: sa.Column[Any]) -> None:
    owned = [
        sa.Column(
            f"{owner}_id",
            _ROW_ID,
            sa.ForeignKey(f"{owner}s.id", name=f"fk_{table}_{owner}_id", ondelete="CASCADE"),
            nullable=False,
        )
        for owner in owners
    ]
    primary = sa.PrimaryKeyConstraint(*key, name=f"pk_{table}")
    op.create_table(table, *owned, *columns, primary, sqlite_autoincrement=key == ["id"])
