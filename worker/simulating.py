"""A worker and a simulated annotator on one clock, in a site that is thrown away afterwards.

The clock runs at its real pace while a job does, and whenever the job reports progress the annotator catches
up with it. So a slow trainer means stale suggestions. While no job runs, the clock jumps to the next review.
"""

import json
import random
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from spanloop import schedule, trained
from spanloop.errors import SpanloopError
from spanloop.evaluation import calibration_error, confidences, judge, scores
from spanloop.formats.reading import Reader
from spanloop.formats.source import Source
from spanloop.importing.options import ImportOptions
from spanloop.importing.run import import_records
from spanloop.model.inference import predict
from spanloop.settings import read_settings
from spanloop.simulation.annotator import Annotator
from spanloop.simulation.plan import Checkpoint, Plan
from spanloop.site import Site, open_site
from spanloop.spans import Example
from spanloop.store import jobs, models, projects, rescoring, users
from spanloop.store.projects import Project
from spanloop.wording import counted

from .jobs import run_job
from .run import OnProgress


def simulate(
    pool: Sequence[Example],
    test: Sequence[Example],
    plan: Plan,
    *,
    prepare: Callable[[Site, Project], object] = lambda site, project: None,
    on_progress: OnProgress = lambda fraction, message: None,
) -> list[Checkpoint]:
    """`prepare` may add to the project before the clock starts. If the pool runs out, so does the curve."""
    right = {example.text: example.known.spans for example in pool}
    with TemporaryDirectory(prefix="spanloop-") as home:
        # The timer runs on real time, so it is set beyond any round.
        own = {
            "home": Path(home),
            "database_url": None,
            "redis_url": None,
            "retrain_every_seconds": schedule.NEAR_SECONDS,
        }
        chosen = {name: value for name in ("ranking", "encoder") if (value := getattr(plan, name))}
        site = open_site(read_settings().model_copy(update=own | chosen))
        with closing(site.database):
            project = _make_project(
                site, list(right), {span.label for each in pool for span in each.known.spans}
            )
            with site.database.write() as connection:
                rescoring.shuffle(connection, project.id, random.Random(plan.seed))
                user = users.create(connection, "simulated", "annotator")
            prepare(site, project)
            annotator = Annotator(site, project.id, user, right, plan.seed)
            return _Simulation(site, project.id, annotator, test, plan, on_progress).run()


def _make_project(site: Site, texts: list[str], labels: set[str]) -> Project:
    file = site.settings.home / "pool.jsonl"
    file.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    with site.database.write() as connection:
        project = projects.create(connection, "simulation")
    options = ImportOptions().model_copy(update={"labels": sorted(labels)})
    import_records(site.database, project.id, Reader([Source(file, "the pool")]), options)
    return project


class _Simulation:
    def __init__(
        self,
        site: Site,
        project_id: int,
        annotator: Annotator,
        test: Sequence[Example],
        plan: Plan,
        on_progress: OnProgress,
    ) -> None:
        self._site, self._project_id, self._annotator, self._test = site, project_id, annotator, test
        self._minutes, self._moments, self._on_progress = plan.minutes, plan.moments, on_progress
        self._curve: list[Checkpoint] = []
        self._now = 0.0
        self._resumed = time.monotonic()

    def run(self) -> list[Checkpoint]:
        while self._moments:
            with self._site.database.read() as connection:
                waiting = jobs.ready(connection, ["batch"])
            if waiting:
                self._work(waiting[0].id)
            elif next_save := self._annotator.next_save:
                self._catch_up(next_save)
            else:
                self._measure(self._now / 60)
                break
        return self._curve

    def _work(self, job_id: int) -> None:
        def keep_pace(*_: object) -> None:
            self._catch_up(self._now + time.monotonic() - self._resumed)
            if not self._moments:
                with self._site.database.write() as connection:
                    jobs.cancel(connection, job_id)

        self._resumed = time.monotonic()
        run_job(self._site, job_id, keep_pace)
        keep_pace()
        with self._site.database.read() as connection:
            if error := jobs.by_id(connection, job_id).error:
                raise SpanloopError(error)

    def _catch_up(self, now: float) -> None:
        """Play the reviews and the checkpoints up to this moment, in order. That takes no simulated time."""
        while self._moments:
            next_save, next_checkpoint = self._annotator.next_save, 60 * self._moments[0]
            if next_save and next_save <= min(now, next_checkpoint):
                self._annotator.save()
                schedule.advance(self._site.database, self._site.settings)
                self._on_progress(
                    next_save / 60 / self._minutes, counted(self._annotator.documents, "review")
                )
            elif next_checkpoint <= now:
                self._measure(self._moments.pop(0))
            else:
                break
        self._now, self._resumed = now, time.monotonic()

    def _measure(self, minutes: float) -> None:
        annotator = self._annotator
        point = Checkpoint(minutes, annotator.documents, annotator.edits, f1=0)
        with self._site.database.read() as connection:
            newest = models.newest(connection, self._project_id, 1)
        if newest:
            self._on_progress(None, f"measuring on {counted(len(self._test), 'test document')}")
            model = trained.load_live(self._site, self._project_id)
            found = list(zip(self._test, predict(model, (each.text for each in self._test)), strict=True))
            point = point._replace(
                f1=scores(judge(example.known, prediction) for example, prediction in found)["f1"],
                models=newest[0].number,
                calibration_error=calibration_error(
                    pair for example, prediction in found for pair in confidences(example.known, prediction)
                ),
                shown_calibration_error=calibration_error(annotator.shown) if annotator.shown else None,
            )
        annotator.shown.clear()
        self._curve.append(point)
