"""Spanloop, with its default settings, but that it never starts a training: the peers have none."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from uuid import uuid4

from bench.tools.base import Browser, Record, Rounds, SpansOf, Tool, as_lines

NO_TRAINING = {"SPANLOOP_RETRAIN_AFTER_REVIEWS": "100000000", "SPANLOOP_RETRAIN_EVERY_SECONDS": "100000000"}
"""Settings under which no training starts by itself."""


class Spanloop(Tool):
    title = "Spanloop"
    first_page = "/sign-in"

    def __init__(self, folder: Path, database_url: str = "") -> None:
        super().__init__(folder)
        self.environment |= NO_TRAINING | {
            "SPANLOOP_HOME": str(folder / "home"),
            "SPANLOOP_DATABASE_URL": database_url,
        }

    def command(self, *arguments: object) -> str:
        return self.run(sys.executable, "-P", "-m", "spanloop", *arguments)

    def launch(self) -> None:
        self.spawn(sys.executable, "-P", "-m", "spanloop", "serve", "--port", self.port)

    def set_up(self) -> None:
        self.start()
        self.admin = self.signed_in("admin")

    def signed_in(self, name: str) -> Browser:
        browser = Browser(f"{self.url}/api")
        browser.headers["Authorization"] = f"Bearer {self.command('token', name).strip()}"
        return browser

    def create(self, name: str, labels: Sequence[str]) -> str:
        self.admin.post("/projects", json={"name": name, "labels": list(labels)})
        return f"/projects/{name}"

    def as_file(self, records: Iterable[Record]) -> bytes:
        return as_lines(records)

    def upload(self, project: str, file: bytes) -> None:
        job = self.admin.post(f"{project}/imports", params={"name": "documents.jsonl"}, data=file).json()
        while job["state"] in ("queued", "running"):
            time.sleep(0.1)
            job = self.admin.get(f"{project}/jobs/{job['id']}").json()
        if job["state"] != "done":
            raise RuntimeError(job["error"])

    def download(self, project: str) -> bytes:
        return self.admin.get(f"{project}/export").content

    def count_spans(self, downloaded: bytes) -> int:
        return sum(len(json.loads(line)["spans"]) for line in downloaded.splitlines())

    def annotator(self, name: str, project: str) -> Callable[[SpansOf], Rounds]:
        self.command("user", "add", name)
        browser = self.signed_in(name)
        return lambda spans_of: rounds(browser, project, spans_of)


def rounds(browser: Browser, project: str, spans_of: SpansOf) -> Rounds:
    """The screen has the next document already, so a person waits for neither request."""
    done: list[int] = []
    while True:
        view = browser.post(f"{project}/next", json={"exclude": done}).json()
        yield view["document"]
        done = [view["document"]]
        review = {"document": view["document"], "spans": spans_of(view["text"]), "seconds": 3}
        browser.post(
            f"{project}/reviews", json=review | {"key": str(uuid4()), "base_revision": view["revision"]}
        )
