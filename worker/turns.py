"""How long one rescoring job goes on, and how it shares the queue's documents with others."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, takewhile, zip_longest

from sqlalchemy import Connection

from spanloop import schedule
from spanloop.store import jobs, models, projects, rescoring
from spanloop.store.database import Database, in_chunks
from spanloop.store.projects import Project
from spanloop.wording import counted

from .long_documents import LONG_CHARACTERS
from .run import CancelledError, Run

SHARD_DOCUMENTS = 384
SHARD_CHARACTERS = 60_000  # a few seconds on one core, so that a waiting job soon gets its turn
_SAVED_TOGETHER = 64
_TURN_SECONDS = 20  # between projects that are both rescoring, long enough to repay loading a model
# A large team uses up one shard before the next model is trained, so the head grows with their pace.
_MOST_HEAD_DOCUMENTS, _MOST_HEAD_SECONDS = 4000, 15
_RECOUNT_SECONDS = 10


class TurnOverError(Exception):
    """Not a failure: it ends the job from however deep in its work."""

    def __init__(self, *, come_back: bool) -> None:
        self.come_back = come_back


class Turn:
    def __init__(self, run: Run, connection: Connection, project: Project, *, model_may_pass: bool) -> None:
        self.done = 0
        self.now_doing = ""
        """For the progress message, once the job has left the queue."""
        self._run, self._project, self._model_may_pass = run, project, model_may_pass
        (newest,) = models.newest(connection, project.id, 1)
        self._head_documents = min(2 * (project.data_version - newest.data_version), _MOST_HEAD_DOCUMENTS)
        self._started = time.monotonic()
        self._wants_help = False
        self._count(connection)

    def shards(self) -> Iterator[dict[int, str]]:
        """Texts by id, which no other job has. The caller saves each shard before it asks for the next."""
        is_head = self._run.job.is_head
        while True:
            self._report()
            with self._run.site.database.read() as connection:
                taken = jobs.held_by_others(connection, self._run.job)
                ids = rescoring.stale_ids(connection, self._project, SHARD_DOCUMENTS, but=taken)
                texts = self._head(connection, ids) if is_head else {}
                texts = texts or _next_texts(connection, ids)
            if not texts:
                return
            more = len(texts) < len(ids) or len(ids) == SHARD_DOCUMENTS
            if held := self.hold(list(texts), ask_for_help=more and self._wants_help):
                yield {key: texts[key] for key in held}
                self.done += len(held)
                self.check()
            is_head = False

    def hold(self, ids: Sequence[int], *, ask_for_help: bool = False) -> list[int]:
        """Those of them that no other job was quicker to take."""
        job = self._run.job
        with self._run.site.database.write(durable=False) as connection:
            held = jobs.hold(connection, job, ids)
            if held is None:
                raise CancelledError
            # One more always waits. A free worker takes it and does the same, so all free workers join in.
            if ask_for_help and not any(
                other.is_rest and other.state == "queued"
                for other in jobs.unfinished(connection, job.project_id)
            ):
                jobs.enqueue_rest(connection, job.project_id)
        return held

    def check(self) -> None:
        """Raise `TurnOverError` if the job should end here."""
        self._report()
        seconds = time.monotonic() - self._started
        with self._run.site.database.read() as connection:
            now = projects.by_id(connection, self._project.id)
            waiting = jobs.ready(connection, ["batch"])
            if time.monotonic() - self._counted_at > _RECOUNT_SECONDS:
                self._count(connection)
        if now.generation != self._project.generation:
            raise TurnOverError(come_back=True)
        # While reviews keep coming, a newer model will be live before anyone gets past what is scored.
        is_passing = self._model_may_pass and schedule.round_is_near(now, self._run.site.settings)
        self._wants_help = not is_passing
        if self.done < self._head_documents and seconds < _MOST_HEAD_SECONDS:
            return
        if is_passing and self.done >= SHARD_DOCUMENTS // 2:
            raise TurnOverError(come_back=False)
        others = (job for job in waiting if (job.kind, job.project_id) != ("score", now.id))
        if any(not job.is_rest or seconds > _TURN_SECONDS for job in others):
            raise TurnOverError(come_back=True)

    def _head(self, connection: Connection, ids: Sequence[int]) -> dict[int, str]:
        """The old order holds the likeliest finds; a random sample lets the others compete at once."""
        sample = rescoring.stale_sample(connection, self._project, SHARD_DOCUMENTS // 2)
        mixed = dict.fromkeys(filter(None, chain.from_iterable(zip_longest(ids, sample))))
        sized = rescoring.lengths(connection, list(mixed)[:SHARD_DOCUMENTS])
        return rescoring.texts_of(connection, filter(_is_short, sized), SHARD_CHARACTERS)

    def _count(self, connection: Connection) -> None:
        scored, self._total = rescoring.count_scored(connection, self._project)
        self._by_others, self._counted_at = scored - self.done, time.monotonic()

    def _report(self) -> None:
        scored = min(self._by_others + self.done, self._total)
        message = self.now_doing or f"{scored:,} of {counted(self._total, 'document')}"
        self._run.report(scored / max(self._total, 1), message)


def save_briefly(
    database: Database, ids: Sequence[int], save: Callable[[Connection, Sequence[int]], None]
) -> None:
    """In transactions so short that annotators don't notice waiting for one."""
    for some in in_chunks(ids, _SAVED_TOGETHER):
        database.write_each(some, save)


def _next_texts(connection: Connection, ids: Sequence[int]) -> dict[int, str]:
    """A long document is a shard by itself, so that no others are lost if the job steps back in it."""
    short = takewhile(_is_short, rescoring.lengths(connection, ids))
    return rescoring.texts_of(connection, short, SHARD_CHARACTERS) or rescoring.texts(connection, ids[:1], 1)


def _is_short(sized: tuple[int, int]) -> bool:
    return sized[1] <= LONG_CHARACTERS
