"""Add PDF pages, and the documents that are open in Field review."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "pdfs",
        sa.Column("document_id", ROW_ID, nullable=False),
        sa.Column("import_id", ROW_ID, nullable=True),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["document_id"], ["documents.id"], name=op.f("fk_pdfs_document_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["import_id"], ["imports.id"], name=op.f("fk_pdfs_import_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("document_id", name=op.f("pk_pdfs")),
    )
    later = sa.text("import_id IS NOT NULL")
    op.create_index(
        op.f("ix_pdfs_import_id"), "pdfs", ["import_id"], sqlite_where=later, postgresql_where=later
    )
    op.create_table(
        "pdf_pages",
        sa.Column("document_id", ROW_ID, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("text_start", sa.Integer(), nullable=False),
        sa.Column("text_end", sa.Integer(), nullable=False),
        sa.Column("width", sa.Double(), nullable=False),
        sa.Column("height", sa.Double(), nullable=False),
        sa.Column("reading", sa.Text(), nullable=False),
        sa.Column("words", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["document_id"], ["pdfs.document_id"], name=op.f("fk_pdf_pages_document_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("document_id", "number", name=op.f("pk_pdf_pages")),
    )
    owners = {"project_id": "projects", "user_id": "users", "document_id": "documents"}
    op.create_table(
        "field_holds",
        *(sa.Column(name, ROW_ID, nullable=False) for name in owners),
        sa.Column("ends_at", sa.Double(), nullable=False),
        *(
            sa.ForeignKeyConstraint(
                [name], [f"{table}.id"], name=op.f(f"fk_field_holds_{name}"), ondelete="CASCADE"
            )
            for name, table in owners.items()
        ),
        sa.PrimaryKeyConstraint("project_id", "user_id", name=op.f("pk_field_holds")),
    )
