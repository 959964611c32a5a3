"""Drafts the next migration from the tables: `python -m spanloop.migrations.draft "What it does"`."""

import sys
import tempfile
from pathlib import Path

from alembic import command

from spanloop.store.database import Database
from spanloop.store.schema import REVISION, alembic_config, migrate


def draft(message: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        database = Database(Path(folder) / "draft.db")
        migrate(database)
        with database.write() as connection:
            command.revision(
                alembic_config(connection), message, autogenerate=True, rev_id=f"{int(REVISION) + 1:04}"
            )
        database.close()
    print("Read the draft, then set REVISION in spanloop/store/schema.py to its number.")


if __name__ == "__main__":
    draft(sys.argv[1])
