"""Time every page and every GET of the API in a large project, over HTTP, and watch the server's memory.

`bench.million` runs it on a site of `bench.large_site`, on each database. The routes come from
the application's own map, and those that take a filter or a search are asked in many ways. A time is the
median of three requests. It needs Linux, which keeps a process's peak memory.
"""

import json
import re
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, get_args
from urllib.parse import urlencode

import click
import requests

from bench import large_site
from bench.large_site import ADMIN, ANNOTATORS, PROJECT
from spanloop.server.access import RULES
from spanloop.server.app import create_app
from spanloop.store.filters import Show
from tests import services
from tests.installation import Installation

TARGET_MS = 300
API, PAGES = f"/api/projects/{PROJECT}", f"/projects/{PROJECT}"
LAST_TEXT = "Ada wrote C++ in Zzyzx, and 北京 too"
"""Of the last document to come in, so that a search for it goes all the way."""

SEARCHES = {
    "a common word": "the",
    "a word in one document": "zzyzx",
    "a word in none": "zzyzy",
    "a common phrase": "of the",
    "common words that seldom stand in a row": "the of and",
    "a word's beginning": "univ*",
    "a word's first letter": "s*",
    "a common ending": "*tion",
    "an ending in one document": "*zyzx",
    "a word with signs": "C++",
    "signs alone": "++",
    "Chinese": "北京",
    "an id": "last",
}
FILTERS: list[dict[str, Any]] = [
    *({"show": show} for show in get_args(Show)),
    *({"label": label, "show": show} for label in ("LOC", "NEW") for show in ("all", "queue", "done")),
    *({"person": name, "show": show} for name in (ANNOTATORS[0], ADMIN) for show in ("all", "queue")),
    *({"meta": meta, "show": show} for meta in ("batch=77", "desk=web") for show in ("all", "queue")),
    *({"search": "the", "show": show} for show in ("queue", "flagged", "partial", "mine")),
    {"search": "zzyzx", "show": "queue"},
    {"search": "the", "label": "NEW", "show": "all"},
    {"search": "the", "label": "LOC", "person": ANNOTATORS[0], "meta": "desk=web", "show": "all"},
]
DOWNLOADS = {
    "api.export_jsonl": {"everything": "true"},
    "api.download_answers": {},
    "api.download_model": {},
}
"""They take as long as their size asks, so they count only for the memory."""
NOT_THERE = re.compile(r"/pages/|/sign-in/|/join/")
"""The project has no PDF, and the links are made up."""


class Timing(NamedTuple):
    ms: float
    first_ms: float
    who: str
    path: str


class Visitor(requests.Session):
    """Signed in for the pages, and with a token for the API."""

    def __init__(self, site: Installation, name: str) -> None:
        super().__init__()
        self.name, self._url, self.trust_env = name, site.url, False
        link = re.search(r"/sign-in/\S+", site.run("user", "link", name).stdout)[0]
        self.get(link, headers={"Sec-Fetch-User": "?1"}, allow_redirects=False)
        self.headers["Authorization"] = f"Bearer {site.run('token', name).stdout.strip()}"

    def request(self, method: str, path: str, **options: Any) -> requests.Response:
        return super().request(method, self._url + path, timeout=1800, **options)

    def time(self, path: str) -> Timing:
        times = []
        for _ in range(3):
            started = time.perf_counter()
            response = self.get(path)
            times.append(1000 * (time.perf_counter() - started))
            check(response.ok or NOT_THERE.search(path), f"{path} answered {response.status_code}")
            check("/sign-in" in path or "/sign-in" not in response.url, f"{path} led to the sign-in page")
        return Timing(statistics.median(times), times[0], self.name, path)

    def finished(self, response: requests.Response) -> int:
        """Waits for the job that a request began, and returns its id."""
        response.raise_for_status()
        job = response.json()
        while job["state"] in ("queued", "running"):
            time.sleep(0.2)
            job = self.get(f"{API}/jobs/{job['id']}").json()
        check(job["state"] == "done", job["error"])
        return job["id"]


def check(condition: object, problem: str) -> None:
    if not condition:
        raise click.ClickException(problem)


def prepare(admin: Visitor) -> dict[str, dict[str, Any]]:
    """Add what some routes need. Return the values for their paths: for all, and for single endpoints."""
    admin.post(f"{API}/labels", json={"name": "NEW", "absent": False}).raise_for_status()
    last = json.dumps({"id": "last", "text": LAST_TEXT})
    admin.finished(admin.post(f"{API}/imports", params={"name": "last.jsonl"}, data=last))
    export = {"format": "csv", "labels": ["LOC"], "annotator": ANNOTATORS[0], "meta": ["batch=0"]}
    rule = {"definition": {"kind": "regex", "expression": "Oslo"}, "label": "LOC"}
    reviewed = admin.get(f"{API}/documents", params={"show": "disputed", "limit": 1}).json()["items"][0]
    shared = {
        "project": PROJECT,
        "token": "none",
        "filename": "spanloop.css",
        "document": reviewed["document"],
    }
    return {
        "": shared | dict.fromkeys(["job", "number", "source", "import_id", "page"], 1),
        "api.download_export": {"job": admin.finished(admin.post(f"{API}/exports", json=export))},
        "api.get_job": {"job": admin.get(f"{API}/jobs").json()["items"][0]["id"]},
        "sources.preview": {"job": admin.finished(admin.post(f"{API}/sources/preview", json=rule))},
    }


def ways_to_ask(endpoint: str, count: int) -> list[dict[str, Any]]:
    """The queries for one route. `count` is the size of the project."""
    searches = [{"search": text, "show": "all"} for text in SEARCHES.values()]
    late = {"cursor": count * 9 // 10}
    match endpoint:
        case "documents.show":
            deep = [{"show": show, "page": 200} for show in ("queue", "all", "done")]
            return [{}, *searches, *FILTERS, *deep, {"show": "all", "page": count // 51}]
        case "search.show" | "api.search":
            return [{}, *searches, *FILTERS, late | {"search": "the"}]
        case "api.list_documents":
            inside = [{"search": text} for text in ("tion", "zyz", "in Zzy")]
            return [{}, *inside, *FILTERS, late, {"limit": 1000}, {"show": "queue", "cursor": 10_000}]
        case "deletion.documents":
            return [{"search": "zzyzx"}, {"meta": "batch=0"}, {"search": "london"}, {"search": "the"}]
        case "adjudication.queue":
            return [{}, {"after": late["cursor"]}]
        case "sources.edit":
            return [{"source": 1}]
    return [{}]


def routes(site: Installation, values: dict[str, dict[str, Any]]) -> Iterator[tuple[str, str, bool]]:
    """Each GET's endpoint and path, and whether an annotator may use it."""
    opened = large_site.opened(site)
    app = create_app(opened)
    opened.database.close()
    for rule in app.url_map.iter_rules():
        if "GET" in rule.methods:
            given = values[""] | values.get(rule.endpoint, {})
            path = re.sub(r"<(?:\w+:)?(\w+)>", lambda part, given=given: str(given[part[1]]), rule.rule)
            yield rule.endpoint, path, RULES.get(app.view_functions[rule.endpoint]) == "annotator"


def check_searches(admin: Visitor) -> None:
    for name, text in SEARCHES.items():
        found = admin.get(f"{API}/search", params={"search": text}).json()["items"]
        check(found or text in ("zzyzy", "the of and"), f"{name}: nothing was found")
        hits = {" ".join(hit["text"].lower().split()) for result in found for hit in result["hits"]}
        pattern = re.escape(text.lower()).replace(r"\*", r"\w*")
        check(all(re.fullmatch(pattern, hit) for hit in hits), f"{name}: a wrong hit in {hits}")
        if text.strip("*").lower() in f"{LAST_TEXT.lower()} last":
            check(len(found) == 100 or found[-1]["id"] == "last", f"{name}: the last document was missed")


def peak_megabytes(site: Installation) -> float:
    status = Path(f"/proc/{site.server.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024 / 1e6


def transfer(site: Installation, admin: Visitor, downloads: dict[str, str], count: int) -> None:
    """Ask what a vast deletion would take, download everything, and upload it into another project."""
    asked = admin.delete(f"{API}/documents", params={"search": "the"})
    check("To go ahead" in asked.text, asked.text)
    for endpoint, path in downloads.items():
        with admin.get(path, params=DOWNLOADS[endpoint], stream=True) as response:
            response.raise_for_status()
            with (site.folder / endpoint).open("wb") as file:
                file.writelines(response.iter_content(2**20))
    with (site.folder / "api.export_jsonl").open("rb") as file:
        check(sum(1 for _ in file) == count, "The export and the project's count differ.")
        file.seek(0)
        admin.post("/api/projects", json={"name": "copy"})
        job = admin.post("/api/projects/copy/imports", data=file).json()
        admin.post(f"/api/projects/copy/jobs/{job['id']}/cancel").raise_for_status()


def measure(site: Installation, *, transfers: bool = True) -> tuple[list[Timing], dict[str, str]]:
    site.serve()
    admin, annotator = (Visitor(site, name) for name in (ADMIN, ANNOTATORS[0]))
    found = list(routes(site, prepare(admin)))
    services.wait_for(lambda: not admin.get(f"{API}/progress").json()["activity"], 600)
    count = admin.get(API).json()["counts"]["documents"]
    timings = [
        visitor.time(f"{path}?{urlencode(query)}".rstrip("?"))
        for endpoint, path, is_for_annotators in found
        if endpoint not in DOWNLOADS
        for number, query in enumerate(ways_to_ask(endpoint, count))
        # Only the filter `mine` depends on who asks.
        for visitor in [admin, annotator][
            : 1 + (is_for_annotators and (not number or "mine" in query.values()))
        ]
    ]
    check_searches(admin)
    times = {each.path: each.ms for each in timings}
    figures = {
        "routes, and ways of asking them": f"{len(found) - len(DOWNLOADS)}, {len(timings)}",
        "median": f"{statistics.median(each.ms for each in timings):,.0f} ms",
        "slowest": f"{max(each.ms for each in timings):,.0f} ms",
        "slowest first visit": f"{max(each.first_ms for each in timings):,.0f} ms",
        f"over {TARGET_MS} ms": str(sum(each.ms > TARGET_MS for each in timings)),
        "the server's peak memory": f"{peak_megabytes(site):.0f} MB",
    }
    if transfers:
        transfer(site, admin, {endpoint: path for endpoint, path, _ in found if endpoint in DOWNLOADS}, count)
        size = (site.folder / "api.export_jsonl").stat().st_size / 1e6
        figures["the same, after the downloads and an upload"] = (
            f"{peak_megabytes(site):.0f} MB ({size:,.0f} MB)"
        )
    for name, text in SEARCHES.items():
        path = f"{PAGES}/search?{urlencode({'search': text, 'show': 'all'})}"
        figures[f"Search: {name}"] = f"{times[path]:,.0f} ms"
    return timings, figures
