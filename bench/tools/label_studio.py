"""Label Studio, with its default settings and no telemetry."""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

from bench.tools.base import Browser, Record, Rounds, SpansOf, Tool, installed

VERSION = "1.23.2"


class LabelStudio(Tool):
    title = f"Label Studio {VERSION}"
    first_page = "/user/login/"

    def __init__(self, folder: Path, peers: Path) -> None:
        super().__init__(folder)
        self._programs = installed(peers / "label-studio", [f"label-studio=={VERSION}"])
        self.environment |= {
            "LABEL_STUDIO_BASE_DATA_DIR": str(folder),
            "COLLECT_ANALYTICS": "false",
            "LATEST_VERSION_CHECK": "false",
            "SENTRY_DSN": "",
            "FRONTEND_SENTRY_DSN": "",
        }

    def launch(self) -> None:
        address = ("--internal-host", "127.0.0.1", "--port", self.port)
        self.spawn(self._programs / "label-studio", "start", "--no-browser", *address)

    def set_up(self) -> None:
        self.start()
        self._admin = self._sign_up("admin")

    def _sign_up(self, name: str) -> Browser:
        browser = Browser(self.url)
        browser.get("/user/signup/")
        form = {"email": f"{name}@example.com", "password": self.password, "how_find_us": "Search engine"}
        browser.post(
            "/user/signup/",
            data=form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]},
            allow_redirects=False,
        )
        return browser

    def create(self, name: str, labels: Sequence[str]) -> int:
        choices = "".join(f"<Label value={quoteattr(label)}/>" for label in labels)
        view = f'<View><Text name="t" value="$text"/><Labels name="l" toName="t">{choices}</Labels></View>'
        return self._admin.post("/api/projects/", json={"title": name, "label_config": view}).json()["id"]

    def as_file(self, records: Iterable[Record]) -> bytes:
        tasks = [
            {"data": {"text": each["text"]}}
            | ({"annotations": [{"result": _result(each["spans"])}]} if "spans" in each else {})
            for each in records
        ]
        return json.dumps(tasks).encode()

    def upload(self, project: int, file: bytes) -> None:
        self._admin.post(
            f"/api/projects/{project}/import", data=file, headers={"Content-Type": "application/json"}
        )

    def download(self, project: int) -> bytes:
        return self._admin.get(f"/api/projects/{project}/export", params={"exportType": "JSON"}).content

    def count_spans(self, downloaded: bytes) -> int:
        return sum(len(each["result"]) for task in json.loads(downloaded) for each in task["annotations"])

    def annotator(self, name: str, project: int) -> Callable[[SpansOf], Rounds]:
        browser, where = self._sign_up(name), {"project": str(project)}

        def rounds(spans_of: SpansOf) -> Rounds:
            while True:
                task = browser.post("/api/dm/actions", params=where | {"id": "next_task"}, json=where).json()
                yield task["id"]
                answer = where | {"result": _result(spans_of(task["data"]["text"]))}
                browser.post(f"/api/tasks/{task['id']}/annotations", params=where, json=answer)

        return rounds


def _result(spans: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        {
            "type": "labels",
            "from_name": "l",
            "to_name": "t",
            "value": {"start": span["start"], "end": span["end"], "labels": [span["label"]]},
        }
        for span in spans
    ]
