"""Which workers are alive, so that a page can say when none is."""

import time
from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, delete, select

from spanloop.store.database import upsert
from spanloop.store.tables import workers

_SILENT_SECONDS, _FORGOTTEN_SECONDS = 15, 3600
_SEEN_SINCE = select(workers.c.lanes, workers.c.problem).where(workers.c.seen_at > bindparam("since"))


def check_in(connection: Connection, name: str, lanes: Sequence[str], problem: str | None) -> None:
    values = {"lanes": list(lanes), "problem": problem, "seen_at": time.time()}
    insert = upsert(connection, workers).values(name=name, **values)
    connection.execute(insert.on_conflict_do_update(index_elements=["name"], set_=values))
    connection.execute(delete(workers).where(workers.c.seen_at < time.time() - _FORGOTTEN_SECONDS))


def check_out(connection: Connection, name: str) -> None:
    connection.execute(delete(workers).where(workers.c.name == name))


def problems(connection: Connection, lane: str) -> list[str | None]:
    """An entry for each live worker of the lane: what keeps it from working, or None."""
    alive = connection.execute(_SEEN_SINCE, {"since": time.time() - _SILENT_SECONDS})
    return [row.problem for row in alive if lane in row.lanes]
