"""Add teams."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _owner(name: str, table: str, *, primary_key: bool = True) -> sa.Column[int]:
    parent = sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
    return sa.Column(name, _ROW_ID, parent, nullable=False, primary_key=primary_key)


def _partial_index(name: str, table: str, columns: list[str], condition: str) -> None:
    where: dict[str, Any] = dict.fromkeys(["sqlite_where", "postgresql_where"], sa.text(condition))
    op.create_index(name, table, columns, **where)


def upgrade() -> None:
    op.add_column(
        "users", sa.Column("sees_open_projects", sa.Boolean(), nullable=False, server_default=sa.true())
    )
    op.add_column("tokens", sa.Column("name", sa.Text()))
    op.add_column("projects", sa.Column("is_open", sa.Boolean(), nullable=False, server_default=sa.true()))
    op.add_column("projects", sa.Column("overlap_share", sa.Double(), nullable=False, server_default="0"))
    op.add_column("projects", sa.Column("overlap_people", sa.Integer(), nullable=False, server_default="2"))
    op.create_table(
        "members", _owner("project_id", "projects"), _owner("user_id", "users"), sa.Column("role", sa.Text())
    )
    # Everyone saw every project, and keeps those even once they are closed.
    op.execute(
        "INSERT INTO members (project_id, user_id) "
        "SELECT projects.id, users.id FROM projects, users WHERE users.role != 'admin'"
    )
    op.create_table(
        "invitations",
        sa.Column("id", _ROW_ID, primary_key=True),
        _owner("project_id", "projects", primary_key=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.UniqueConstraint("digest"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "overlaps",
        _owner("document_id", "documents"),
        sa.Column("people", sa.Integer(), nullable=False),
        sa.Column("proposals", sa.Text()),
    )
    op.create_table(
        "read_comments", _owner("document_id", "documents"), sa.Column("review_id", _ROW_ID, nullable=False)
    )
    order = ["project_id", "kind", "generation", "priority"]
    _partial_index("ix_tasks_unassigned", "tasks", order, "assignee_id IS NULL")
    _partial_index("ix_tasks_assigned", "tasks", ["assignee_id", *order], "assignee_id IS NOT NULL")
    _partial_index("ix_reviews_commented", "reviews", ["document_id", "id"], "comment IS NOT NULL")
