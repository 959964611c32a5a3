"""Merge SQLite's index of words a little at a time, so that no annotator waits for a whole merge.

A deletion that has not ended gets its ids in the packed form that jobs now hold.
"""

import json
import zlib
from array import array
from base64 import b64encode
from itertools import chain, pairwise

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    if op.get_bind().dialect.name == "sqlite":
        op.execute("INSERT INTO document_words (document_words, rank) VALUES ('automerge', 8)")
        op.execute("INSERT INTO document_words (document_words, rank) VALUES ('crisismerge', 128)")
    unfinished = sa.text("SELECT id, parameters FROM jobs WHERE kind = 'curate' AND finished_at IS NULL")
    for job_id, stored in op.get_bind().execute(unfinished).all():
        parameters = json.loads(stored)
        if parameters["operation"] == "DeleteDocuments":
            ids = chain([0], *(range(first, last + 1) for first, last in parameters["arguments"].pop("runs")))
            steps = array("q", (later - earlier for earlier, later in pairwise(ids)))
            parameters["arguments"]["steps"] = b64encode(zlib.compress(steps)).decode()
            op.get_bind().execute(
                sa.text("UPDATE jobs SET parameters = :parameters WHERE id = :id"),
                {"parameters": json.dumps(parameters), "id": job_id},
            )
