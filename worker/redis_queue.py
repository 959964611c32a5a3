"""RQ workers. SQL says which jobs wait, and Redis carries their ids, so it can be wiped at any time."""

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
from .jobs import run_job
from .presence import present
from .run import log

_OFFER_AGAIN_SECONDS = 5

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
        redis = Redis.from_url(str(site.settings.redis_url), socket_connect_timeout=2)
    except ValueError as error:
        raise InputError(f"SPANLOOP_REDIS_URL is wrong: {error}") from None
    queues = {lane: Queue(f"spanloop-{lane}", connection=redis, serializer=JSONSerializer) for lane in lanes}
    with present(site, lanes, lambda: _dispatch(site, redis, queues)):
        while True:
            try:
                worker = _Worker(list(queues.values()), connection=redis, serializer=JSONSerializer)
                log.info("Waiting for jobs on: %s.", ", ".join(lanes))
                worker.work(logging_level="WARNING")
            except RedisError as error:
                stopping.check()  # Ctrl+C may have reached Redis first
                log.warning("Redis can't be reached: %s", error)
            stopping.check()
            time.sleep(2)


def run_delivered(job_id: int) -> None:
    with suppress(SystemExit):  # RQ would log it as a crash; the worker already knows to stop
        run_job(_site(), job_id)


def _dispatch(site: Site, redis: Redis, queues: dict[str, Queue]) -> str | None:
    """Put each waiting job on its RQ queue, unless it is there already."""
    with site.database.read() as connection:
        waiting = jobs.ready(connection, queues)
    try:
        redis.ping()
        for job in waiting:
            name = f"spanloop-{job.id}-{job.attempt}"
            queue = queues[job.lane]
            # A worker may die between taking an id and claiming its row, so the marker expires.
            if name not in queue.job_ids and redis.set(
                f"{name}:offered", 1, nx=True, ex=_OFFER_AGAIN_SECONDS
            ):
                queue.enqueue(
                    run_delivered, job.id, job_id=name, job_timeout=-1, result_ttl=0, failure_ttl=3600
                )
    except RedisError as error:
        return f"The worker can't reach Redis: {error}"
    return None
