"""RQ workers. SQL says which jobs wait, and Redis holds only a ticket for each, so it can be wiped."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from redis import Redis, RedisError
from rq import Queue, SimpleWorker
from rq.serializers import JSONSerializer

from spanloop.errors import InputError
from spanloop.site import Site, open_site
from spanloop.store import jobs

from . import stopping
from .jobs import run_next
from .presence import present
from .run import log

_site = cache(open_site)


class _Worker(SimpleWorker):
    """RQ's usual worker forks for each job, which hangs once torch is loaded."""

    max_connection_wait_time = 2.0

    def _install_signal_handlers(self) -> None:
        """RQ's own would finish the job first. Ours give it back, for any worker to take."""

    def subscribe(self) -> None:
        """Jobs are cancelled through their row, so RQ's channel for commands has no use."""

    def check_for_suspension(self, burst: bool) -> None:
        stopping.check()  # RQ calls this before it waits for each job


def work(lanes: Sequence[str]) -> None:
    site = _site()
    try:
        # RQ raises the timeout of its connection to minutes. Ours must notice a Redis that hangs.
        redis, ours = (
            Redis.from_url(str(site.settings.redis_url), socket_connect_timeout=2, socket_timeout=5)
            for _ in range(2)
        )
    except ValueError as error:
        raise InputError(f"SPANLOOP_REDIS_URL is wrong: {error}") from None
    queues = [_queue(lane, redis) for lane in lanes]
    with present(site, lanes, lambda: _dispatch(site, ours, lanes)):
        while True:
            try:
                worker = _Worker(queues, connection=redis, serializer=JSONSerializer)
                log.info("Waiting for jobs on: %s.", ", ".join(lanes))
                worker.work(logging_level="WARNING")
            except RedisError as error:
                stopping.check()  # Ctrl+C may have reached Redis first
                log.warning("Redis can't be reached: %s", error)
            stopping.check()
            time.sleep(2)


def redeem_ticket(lane: str) -> None:
    """A ticket names no job, since whose turn it is may change while it waits. One too many is harmless."""
    with suppress(SystemExit):  # RQ would log it as a crash; the worker already knows to stop
        run_next(_site(), lane)


def _queue(lane: str, redis: Redis) -> Queue:
    return Queue(f"spanloop-{lane}", connection=redis, serializer=JSONSerializer)


def _dispatch(site: Site, redis: Redis, lanes: Sequence[str]) -> str | None:
    """See that each lane's queue has a ticket for every waiting job."""
    with site.database.read() as connection:
        waiting = [job.lane for job in jobs.ready(connection, lanes)]
    try:
        for lane in lanes:
            queue = _queue(lane, redis)
            for _ in range(waiting.count(lane) - queue.count):
                queue.enqueue(redeem_ticket, lane, job_timeout=-1, result_ttl=0, failure_ttl=3600)
    except RedisError as error:
        return f"The worker can't reach Redis: {error}"
    return None
