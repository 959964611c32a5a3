"""Time save and next for fifty annotators, while an import, a training and a rescoring run.

`serve` rescores, and the commands `import` and `train` run beside it. A round counts only if all three were
running when it began.
"""

import gc
import json
import random
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from bench import large_site
from bench.large_site import PROJECT
from bench.tools.base import Browser
from spanloop.site import Site
from spanloop.store import credentials, jobs, projects, totals, users
from tests import services
from tests.installation import Installation
from tests.projects import ask

ANNOTATORS = 50
SECONDS_A_DOCUMENT = 3
SECONDS = 60
_IMPORTED = 500_000
_API = f"/api/projects/{PROJECT}"


def _sign_in(installation: Installation, site: Site, name: str) -> Browser:
    with site.database.write() as connection:
        user = users.create(connection, name, "annotator")
        token = credentials.issue(connection, user, "api")
    browser = Browser(installation.url)
    browser.headers["Authorization"] = f"Bearer {token}"
    return browser


def _annotate(browser: Browser, busy: threading.Event, deadline: float) -> list[tuple[int, float | None]]:
    """Accepts what is suggested. Gives each saved document, with the time of its round if that counts."""
    time.sleep(random.uniform(0, SECONDS_A_DOCUMENT))
    view, saved = browser.post(f"{_API}/next", json={}).json(), []
    time.sleep(SECONDS_A_DOCUMENT)
    while time.monotonic() < deadline:
        counts, started, document = busy.is_set(), time.perf_counter(), view["document"]
        spans = [{key: each[key] for key in ("start", "end", "label")} for each in view["suggestions"]]
        browser.post(f"{_API}/reviews", json={"document": document, "spans": spans, "seconds": 3})
        view = browser.post(f"{_API}/next", json={}).json()
        saved.append((document, time.perf_counter() - started if counts else None))
        browser.get(f"{_API}/progress")  # as the screen does, in the background
        time.sleep(SECONDS_A_DOCUMENT * random.uniform(0.5, 1.5))
    return saved


def measure(installation: Installation, corpora: Path) -> dict[str, str]:
    """On a site of `bench.large_site` that is being served."""
    site = large_site.opened(installation)
    project = ask(site, projects.by_name, PROJECT)
    browsers = [_sign_in(installation, site, f"person-{number}") for number in range(ANNOTATORS)]
    with (installation.folder / "more.jsonl").open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(each) + "\n" for each in large_site.records(corpora, _IMPORTED, seed=2))

    def all_running() -> bool:
        return {"import", "train", "score"} <= {job.kind for job in ask(site, jobs.running, "batch")}

    with site.database.write() as connection:  # as when a model goes live
        projects.change(connection, project.id, generation=project.generation + 1)
        jobs.enqueue_once(connection, project.id, "score")
    installation.environment["SPANLOOP_TRAIN_SECONDS"] = str(3 * SECONDS)
    commands = [installation.start("train", PROJECT), installation.start("import", PROJECT, "more.jsonl")]
    services.wait_for(all_running)
    gc.freeze()  # or this client's own pauses would count
    busy, deadline = threading.Event(), time.monotonic() + SECONDS
    with ThreadPoolExecutor(ANNOTATORS) as pool:
        people = [pool.submit(_annotate, browser, busy, deadline) for browser in browsers]
        while time.monotonic() < deadline:
            busy.set() if all_running() else busy.clear()
            time.sleep(0.5)
    saved = [each for person in people for each in person.result()]
    for command in commands:
        command.terminate()
    work = ask(site, totals.work_by_person, project.id)
    names = ask(site, users.names)
    stored = sum(each.reviewed for person, each in work.items() if names[person].startswith("person-"))
    site.database.close()
    if not stored == len(saved) == len(dict(saved)):
        raise click.ClickException(
            f"{len(saved)} saves of {len(dict(saved))} documents, and {stored} stored."
        )
    times = [1000 * seconds for _, seconds in saved if seconds]
    cuts = statistics.quantiles(times, n=100)
    return {
        f"{ANNOTATORS} annotators: rounds with all three jobs running": f"{len(times):,} of {len(saved):,}",
        "save and next: median, p95, slowest": f"{cuts[49]:.0f}, {cuts[94]:.0f}, {max(times):,.0f} ms",
    }
