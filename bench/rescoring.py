"""Time training and rescoring by RQ workers, in a project of a million sentences on PostgreSQL.

python -m bench.rescoring CORPORA. The sentences and their reviews are those of `bench.large_site`, without
known values. Each worker gets a core of its own, which PostgreSQL and Redis share, so it needs two.
"""

import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import click
import torch
from sqlalchemy import func, select

from bench import large_site
from bench.corpora import ARGUMENT
from bench.prediction_peers import token_classification
from bench.results import seconds, table
from bench.tools.ours import NO_TRAINING
from spanloop import schedule, trained
from spanloop.importing.options import ImportFile, ImportRequest
from spanloop.model.inference import predict
from spanloop.site import Site
from spanloop.store import documents, jobs, labels, models, predictions, projects, rescoring, tables
from spanloop.store.projects import Project
from spanloop.store.queue import QUEUE_ORDER
from tests import services
from tests.installation import Installation
from tests.projects import ask

HEAD = 200
"""So many documents at the front of the queue must be the new model's."""
WINDOW_SECONDS = 20
_CHECKED = 300


class Bench:
    def __init__(self, installation: Installation, site: Site) -> None:
        self._installation, self._site = installation, site
        self._cores = sorted(os.sched_getaffinity(0))

    def start_worker(self) -> subprocess.Popen[bytes]:
        worker = self._installation.start("worker", "--lane", "batch")
        os.sched_setaffinity(worker.pid, [self._cores.pop()])
        return worker

    def project(self) -> Project:
        with self._site.database.read() as connection:
            return projects.by_name(connection, large_site.PROJECT)

    def scored(self, most: int | None = None) -> int:
        project, tasks = self.project(), tables.tasks.c
        fresh = select(tasks.id).where(
            tasks.project_id == project.id, tasks.kind == "review", tasks.generation == project.generation
        )
        with self._site.database.read() as connection:
            return connection.execute(
                select(func.count()).select_from(fresh.limit(most).subquery())
            ).scalar_one()

    def wait_for_head(self) -> None:
        _wait(lambda: self.scored(HEAD) == HEAD)

    def run(self, job_id: int) -> None:
        _wait(lambda: ask(self._site, jobs.has_ended, job_id))
        job = ask(self._site, jobs.by_id, job_id)
        assert job.state == "done", job.error

    def rate(self) -> float:
        """From one save to another, since they come in bursts."""

        def after_next_shard() -> tuple[int, float]:
            before = self.scored()
            _wait(lambda: self.scored() > before)
            return self.scored(), time.monotonic()

        first, started = after_next_shard()
        time.sleep(WINDOW_SECONDS)
        last, ended = after_next_shard()
        return (last - first) / (ended - started)

    def bytes_stored(self, relation: str | None = None) -> int:
        size = (
            func.pg_total_relation_size(relation)
            if relation
            else func.pg_database_size(func.current_database())
        )
        return int(ask(self._site, lambda connection: connection.scalar(select(size))))

    def pipeline_rate(self, encoder: str) -> float:
        """transformers' own, on one thread, on a fair sample of the same sentences."""
        torch.set_num_threads(1)
        texts = ask(self._site, documents.sample_texts, self.project().id, _CHECKED, 10_000)
        pipeline, _ = token_classification(encoder, ["PER", "ORG", "LOC", "MISC"], texts)
        return len(texts) / seconds(pipeline, texts)

    def check(self) -> None:
        """The head of the queue holds what the model gives for those texts."""
        project, tasks = self.project(), tables.tasks.c
        head = select(tasks.document_id).where(tasks.project_id == project.id, tasks.kind == "review")
        with self._site.database.read() as connection:
            ids = connection.scalars(head.order_by(*QUEUE_ORDER).limit(_CHECKED)).all()
            texts = rescoring.texts(connection, ids, 10**9)
            stored = predictions.by_model(connection, labels.load(connection, project.id), ids)
        fresh = predict(trained.load_live(self._site, project.id), texts.values())
        found = {
            (key, span.span) for key, each in zip(texts, fresh, strict=True) for span in each.suggestions
        }
        kept = {(key, span.span) for key in texts for span in stored[key].suggestions}
        # These are the least certain documents, where rounding in another batch can tip a span.
        assert len(found & kept) > 0.85 * len(found | kept), (len(found), len(kept), len(found & kept))


def measure(installation: Installation, site: Site, count: int) -> Iterator[tuple[str, str]]:
    bench = Bench(installation, site)
    project = bench.project()
    yield "database before any model", f"{bench.bytes_stored() / count:,.0f} bytes a document"

    first = bench.start_worker()
    bench.run(ask(site, schedule.request_training, project.id))
    bench.wait_for_head()
    model = ask(site, models.require_live, bench.project())
    yield "head of the queue fresh, after a model goes live", f"{time.time() - model.created_at:.1f} s"
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{first.pid}/status").read_text())[0]) / 1000
    budget = installation.environment["SPANLOOP_TRAIN_SECONDS"]
    yield (
        f"training on {model.documents:,} reviewed documents, with {budget} s to learn ({model.encoder})",
        f"{model.seconds:.0f} s, {peak:,.0f} MB",
    )

    one = bench.rate()
    yield "rescoring, one worker", f"{one:,.0f} documents/s"
    bench.start_worker()
    _wait(lambda: sum(bool(job.progress) for job in ask(site, jobs.running, "batch")) == 2)
    time.sleep(5)  # it loads the model
    two = bench.rate()
    yield "rescoring, two workers", f"{two:,.0f} documents/s ({two / one:.2f}×)"

    (small := installation.folder / "small.txt").write_text("One document.")
    request = ImportRequest(files=[ImportFile(path=str(small), name=small.name)]).model_dump()
    started = time.monotonic()
    bench.run(ask(site, jobs.enqueue, ask(site, projects.create, "small").id, "import", request))
    yield "another project's small import, meanwhile", f"{time.monotonic() - started:.1f} s"
    installation.close()
    yield "predictions", f"{bench.bytes_stored('predictions') / bench.scored():,.0f} bytes a document"
    bench.check()
    peer = bench.pipeline_rate(model.encoder)
    yield (
        "transformers' pipeline, which stores nothing",
        f"{peer:,.0f} documents/s (one worker: {one / peer:.1f}×)",
    )


def _wait(condition: Callable[[], object]) -> None:
    services.wait_for(
        lambda: time.sleep(0.15) or condition(), 600
    )  # seldom, to leave the cores to the workers


@click.command()
@click.argument("corpora", type=ARGUMENT)
@click.option("--documents", "count", default=1_000_000, show_default=True)
def main(corpora: Path, count: int) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        redis = services.RedisServer(folder)
        redis.start()
        stack.callback(redis.stop)
        installation = Installation(
            folder,
            SPANLOOP_DATABASE_URL=stack.enter_context(services.postgresql(durable=True)) + "postgres",
            SPANLOOP_REDIS_URL=redis.url,
            SPANLOOP_TRAIN_SECONDS="15",
            OMP_NUM_THREADS="1",
            **NO_TRAINING,
        )
        stack.callback(installation.close)
        with (folder / "all.jsonl").open("w", encoding="utf-8") as file:
            for record in large_site.records(corpora, count, reviewed=0.1, seed=1):
                record.pop("fields", None)
                file.write(json.dumps(record) + "\n")
        started = time.monotonic()
        installation.run("import", large_site.PROJECT, "all.jsonl")
        rows = [("import", f"{count / (time.monotonic() - started):,.0f} documents/s")]
        site = large_site.opened(installation)
        stack.callback(site.database.close)
        rows += measure(installation, site, count)
    click.echo(table([f"{count:,} sentences, on PostgreSQL", ""], rows))


if __name__ == "__main__":
    main()
