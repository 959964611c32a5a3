"""doccano, with its default settings."""

import io
import json
import os
import time
import zipfile
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import requests

from bench.tools.base import Browser, Record, Rounds, SpansOf, Tool, as_lines, installed

VERSION = "1.8.4"
_REQUIREMENTS = [f"doccano=={VERSION}", "marshmallow<4", "setuptools<81", "numpy<2"]  # or it won't start


class Project(NamedTuple):
    path: str
    label_ids: dict[str, int]


class Doccano(Tool):
    title = f"doccano {VERSION}"
    first_page = "/"

    def __init__(self, folder: Path, peers: Path) -> None:
        super().__init__(folder)
        self._programs = installed(peers / "doccano", _REQUIREMENTS)
        self.environment |= {
            "DOCCANO_HOME": str(folder),
            "DATABASE_URL": f"sqlite:///{folder}/db.sqlite3",
            "MEDIA_ROOT": str(folder / "media"),
            "DJANGO_SETTINGS_MODULE": "config.settings.production",
            "STANDALONE": "True",
            "SECRET_KEY": self.password,
        }

    def launch(self) -> None:
        self.spawn(self._programs / "doccano", "task")
        # What `doccano webserver` runs, but that listens on every address.
        workers = 2 * os.cpu_count() + 1
        [backend] = self._programs.parent.glob("lib/*/site-packages/backend")
        options = (
            "--bind",
            f"127.0.0.1:{self.port}",
            "--workers",
            workers,
            "--timeout",
            0,
            "--chdir",
            backend,
        )
        self.spawn(self._programs / "gunicorn", *options, "config.wsgi")

    def set_up(self) -> None:
        self.run(self._programs / "doccano", "init")
        self.run(self._programs / "doccano", "createuser", "--username", "admin", "--password", self.password)
        self.start()
        self._admin = self._sign_in("admin")

    def _sign_in(self, name: str) -> Browser:
        browser = Browser(f"{self.url}/v1")
        browser.post("/auth/login/", json={"username": name, "password": self.password})
        browser.headers["X-CSRFToken"] = browser.cookies["csrftoken"]
        return browser

    def create(self, name: str, labels: Sequence[str]) -> Project:
        kind = {"project_type": "SequenceLabeling", "resourcetype": "SequenceLabelingProject"}
        made = self._admin.post("/projects", json=kind | {"name": name, "description": name}).json()
        path = f"/projects/{made['id']}"
        return Project(
            path,
            {
                each: self._admin.post(f"{path}/span-types", json={"text": each}).json()["id"]
                for each in labels
            },
        )

    def as_file(self, records: Iterable[Record]) -> bytes:
        return as_lines(
            {
                "text": each["text"],
                "label": [[s["start"], s["end"], s["label"]] for s in each.get("spans", ())],
            }
            for each in records
        )

    def upload(self, project: Project, file: bytes) -> None:
        kept = self._admin.post("/fp/process/", files={"filepond": ("documents.jsonl", file)}).text
        columns = {"column_data": "text", "column_label": "label"}
        order = columns | {"uploadIds": [kept], "format": "JSONL", "task": "SequenceLabeling"}
        self._finished(self._admin.post(f"{project.path}/upload", json=order))

    def download(self, project: Project) -> bytes:
        path = f"{project.path}/download"
        task = self._finished(self._admin.post(path, json={"format": "JSONL", "exportApproved": False}))
        return self._admin.get(path, params={"taskId": task}).content

    def _finished(self, started: requests.Response) -> str:
        task = started.json()["task_id"]
        while not (status := self._admin.get(f"/tasks/status/{task}").json())["ready"]:
            time.sleep(0.1)
        if status["error"]:
            raise RuntimeError(status["error"])
        return task

    def count_spans(self, downloaded: bytes) -> int:
        with zipfile.ZipFile(io.BytesIO(downloaded)) as archive:
            return sum(len(json.loads(line)["label"]) for line in archive.read("admin.jsonl").splitlines())

    def annotator(self, name: str, project: Project) -> Callable[[SpansOf], Rounds]:
        account = {"username": name, "password1": self.password, "password2": self.password}
        user = self._admin.post("/users/create", json=account).json()["id"]
        [role] = (each["id"] for each in self._admin.get("/roles").json() if each["name"] == "annotator")
        self._admin.post(f"{project.path}/members", json={"user": user, "role": role})
        browser, examples = self._sign_in(name), f"{project.path}/examples"

        # Its page saves each span alone, and fetches the document again after every change.
        def fetch_marks(example: dict[str, Any]) -> None:
            browser.get(f"{examples}/{example['id']}/spans")
            browser.get(f"{examples}/{example['id']}/relations")

        def fetch(position: int) -> dict[str, Any]:
            [example] = browser.get(examples, params={"limit": 1, "offset": position}).json()["results"]
            fetch_marks(example)
            return example

        positions = count()  # after a failed request, the person goes on with the next document

        def rounds(spans_of: SpansOf) -> Rounds:
            for position in positions:
                example = fetch(position)
                yield example["id"]
                for span in spans_of(example["text"]):
                    offsets = {"start_offset": span["start"], "end_offset": span["end"]}
                    label = project.label_ids[span["label"]]
                    browser.post(f"{examples}/{example['id']}/spans", json=offsets | {"label": label})
                    fetch_marks(example)
                browser.post(f"{examples}/{example['id']}/states", json={})
                fetch(position)
                browser.get(f"{project.path}/metrics/progress")

        return rounds
