"""Share out scoring."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("deaths", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("not_before", sa.Double()))
    op.add_column("jobs", sa.Column("holding", sa.Text()))
    op.create_index("ix_jobs_project_id_lane_heartbeat_at", "jobs", ["project_id", "lane", "heartbeat_at"])
    op.drop_index("one_running_job", "jobs")
    alone = sa.text("state = 'running' AND lane = 'batch' AND kind <> 'score'")
    op.create_index(
        "one_running_job",
        "jobs",
        ["project_id", "kind"],
        unique=True,
        sqlite_where=alone,
        postgresql_where=alone,
    )
