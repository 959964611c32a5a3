"""Merge SQLite's index of words a little at a time, so that no annotator waits for a whole merge."""

from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    if op.get_bind().dialect.name == "sqlite":
        op.execute("INSERT INTO document_words (document_words, rank) VALUES ('automerge', 8)")
        op.execute("INSERT INTO document_words (document_words, rank) VALUES ('crisismerge', 128)")
