"""Add sources."""

import json
from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    sources = op.create_table(
        "sources",
        sa.Column("id", _ROW_ID, nullable=False),
        _owner("sources", "project_id", "projects"),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("teaches", sa.Boolean(), nullable=False),
        sa.Column("removed", sa.Boolean(), nullable=False, default=False),
        sa.Column("revision", sa.Integer(), nullable=False, default=0),
        sa.Column("read_through", _ROW_ID, nullable=False, default=0),
        sa.Column("documents_read", sa.BigInteger(), nullable=False, default=0),
        sa.Column("documents_taught", sa.BigInteger(), nullable=False, default=0),
        sa.Column("data_version", sa.BigInteger()),
        sa.Column("problem", sa.Text()),
        sa.Column("own_labels", sa.Text()),
        sa.Column("import_ids", sa.Text(), nullable=False),
        sa.Column("tallies", sa.Text(), nullable=False, default="[]"),
        sa.Column("definition", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_sources"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_sources_project_id", "sources", ["project_id"])
    source_labels = op.create_table(
        "source_labels",
        _owner("source_labels", "source_id", "sources"),
        sa.Column("name", sa.Text(), nullable=False),
        _owner("source_labels", "label_id", "labels"),
        sa.PrimaryKeyConstraint("source_id", "name", name="pk_source_labels"),
    )
    op.create_table(
        "source_spans",
        _owner("source_spans", "document_id", "documents"),
        _owner("source_spans", "source_id", "sources"),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("spans", sa.Text()),
        sa.PrimaryKeyConstraint("document_id", "source_id", name="pk_source_spans"),
    )
    op.create_index("ix_source_spans_source_id_document_id", "source_spans", ["source_id", "document_id"])
    _index_where("ix_source_spans_marked", "source_spans", ["source_id", "document_id"], "spans")
    _index_where("ix_predictions_imported", "predictions", ["import_id", "document_id"], "import_id")
    _adopt_imported_suggestions(sources, source_labels)


def _owner(table: str, name: str, parent: str) -> sa.Column[Any]:
    key = sa.ForeignKey(f"{parent}.id", name=f"fk_{table}_{name}", ondelete="CASCADE")
    return sa.Column(name, _ROW_ID, key, nullable=False)


def _index_where(name: str, table: str, columns: list[str], given: str) -> None:
    condition = sa.text(f"{given} IS NOT NULL")
    op.create_index(name, table, columns, sqlite_where=condition, postgresql_where=condition)


def _adopt_imported_suggestions(sources: sa.Table, source_labels: sa.Table) -> None:
    """They become one source for each project. It does not teach, as they did not before."""
    connection = op.get_bind()
    imports: dict[int, set[int]] = defaultdict(set)
    labels: dict[int, set[int]] = defaultdict(set)
    for project_id, import_id, marks in connection.exec_driver_sql(
        "SELECT DISTINCT project_id, import_id, label_marks FROM predictions "
        "JOIN imports ON imports.id = import_id WHERE committed"
    ).all():
        imports[project_id].add(import_id)
        labels[project_id].update(int(mark) for mark in marks.split(",") if mark)
    for project_id, import_ids in imports.items():
        source = sources.insert().values(
            project_id=project_id,
            name="imported",
            kind="import",
            summary="Imported suggestions",
            teaches=False,
            import_ids=json.dumps(sorted(import_ids)),
            definition=json.dumps({"kind": "import"}),
        )
        source_id = connection.execute(source.returning(sources.c.id)).scalar_one()
        for label_id in labels[project_id]:
            connection.execute(
                source_labels.insert().values(source_id=source_id, name=str(label_id), label_id=label_id)
            )
