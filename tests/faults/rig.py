"""A site with real processes to break, and the means to see what became of it.

No test here wins a race. A job is held at the wanted point by a pipe or a lock, until the test lets it go.
"""

import html
import os
import re
import subprocess
import threading
import time
import urllib.error
import urllib.request
from contextlib import contextmanager
from http.client import HTTPException
from http.cookiejar import CookieJar
from itertools import count

from sqlalchemy import func, select, update

from spanloop import accounts
from spanloop.importing.options import ImportFile, ImportRequest
from spanloop.importing.run import _BATCH_RECORDS
from spanloop.settings import Settings
from spanloop.site import open_site
from spanloop.store import credentials, jobs, tables
from tests.installation import Installation
from tests.projects import ask, make_user, plain_texts, span
from tests.services import wait_for
from tests.travel import write_jsonl

NO_TRAINING = {"SPANLOOP_RETRAIN_AFTER_REVIEWS": "1000000"}
QUICK_TRAINING = {"SPANLOOP_TRAIN_SECONDS": "0.1"}
_numbers = count()


class Rig(Installation):
    def __init__(self, folder, database_url, **variables):
        super().__init__(folder, SPANLOOP_DATABASE_URL=database_url or "", **variables)
        self.site = open_site(Settings(home=self.folder / "home", database_url=database_url))
        self.admin = make_user(self.site, "admin")
        self._browser = None

    def close(self):
        super().close()
        self.site.database.close()

    def token(self, user=None):
        return ask(self.site, credentials.issue, user or self.admin, "api")

    def read(self, function, *arguments):
        with self.site.database.read() as connection:
            return function(connection, *arguments)

    def rows(self, table, *conditions):
        """Hidden ones too."""
        query = select(func.count()).select_from(table).where(*conditions)
        return self.read(lambda connection: connection.scalar(query))

    def page(self, path):
        """Its words, as a signed-in admin reads them."""
        if not self._browser:
            self._browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor(CookieJar()))
            link = ask(self.site, accounts.sign_in_link, self.admin, self.url)
            token = re.search(r'name="csrf_token" value="([^"]+)"', self._fetch(link))[1]
            self._fetch(link, f"csrf_token={token}".encode())
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", self._fetch(self.url + path))).split())

    def _fetch(self, url, data=None):
        try:
            response = self._browser.open(url, data, timeout=120)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.read().decode()

    def wait_to_read(self, project, words):
        wait_for(lambda: words in self.page(f"/projects/{project.name}/models"))

    def job(self, job_id):
        return self.read(jobs.by_id, job_id)

    def wait_until_done(self, job_id):
        wait_for(lambda: self.job(job_id).finished_at)
        assert self.job(job_id).state == "done", self.job(job_id).error

    def skip_the_silence(self):
        """Spare the test the seconds that a dead job's heartbeat is waited for."""
        earlier = update(tables.jobs).values(heartbeat_at=tables.jobs.c.heartbeat_at - jobs.SILENT_SECONDS)
        ask(self.site, lambda connection: connection.execute(earlier))

    def queue_import(self, project, *paths):
        paths = paths or [write_jsonl(self.folder / f"{next(_numbers)}.jsonl", [{"text": "One document."}])]
        request = ImportRequest(files=[ImportFile(path=str(path), name=path.name) for path in paths])
        return ask(self.site, jobs.enqueue, project.id, "import", request.model_dump())

    def workers(self):
        """The process ids of the server's workers, by lane, once it has both."""

        def both():
            found = {command.split()[-1]: pid for pid, command in children(self.server.pid).items()}
            return found.keys() == set(jobs.LANES) and found

        return wait_for(both)


class StuckFiles:
    """Files whose import stops with some rows written, since the last is a pipe that nobody writes to."""

    def __init__(self, rig, *first):
        self._rig = rig
        records = [{"text": f"Line {number} of the stuck import."} for number in range(_BATCH_RECORDS + 10)]
        self._pipe = rig.folder / "last.jsonl"
        os.mkfifo(self._pipe)
        self.paths = [*first, write_jsonl(rig.folder / "first.jsonl", records), self._pipe]
        self.documents = len(first) + len(records) + 1

    def wait_for_rows(self):
        wait_for(lambda: self._rig.rows(tables.documents, ~tables.visible(tables.documents)))

    def unstick(self):
        """For the process that waits at the pipe, if any, and for whichever comes later."""
        line = b'{"text": "The last line."}\n'
        ordinary = self._pipe.with_suffix(".new")
        ordinary.write_bytes(line)
        with self._pipe.open("r+b", buffering=0) as pipe:
            ordinary.replace(self._pipe)
            pipe.write(line)
            time.sleep(0.5)  # for one that has found the pipe, but not yet opened it


class Annotators:
    """They review without a pause and, as the screen does, send a review again until it is acknowledged."""

    def __init__(self, rig, project, people=3):
        self._rig, self._path = rig, f"/projects/{project.name}"
        self._tokens = [rig.token(make_user(rig.site)) for _ in range(people)]
        self._stopping, self._abandoned = threading.Event(), threading.Event()
        self.acknowledged, self.refusals = [], []

    @staticmethod
    def texts():
        return plain_texts(5000)

    @contextmanager
    def working(self):
        """At the end, every acknowledged review must be stored once, and nothing else."""
        threads = [threading.Thread(target=self._work, args=[token]) for token in self._tokens]
        for thread in threads:
            thread.start()
        try:
            yield self
            self._stopping.set()
            wait_for(lambda: not any(thread.is_alive() for thread in threads))
        finally:
            self._abandoned.set()
        stored = select(tables.reviews.c.document_id, tables.reviews.c.repeat_key)
        rows = self._rig.read(lambda connection: connection.execute(stored).all())
        assert sorted(map(tuple, rows)) == sorted(self.acknowledged)
        assert len(dict(rows)) == len(rows), "a document went to two people"
        assert {status for status, _ in self.refusals} <= {503}

    def wait_for_more(self):
        wanted = len(self.acknowledged) + 10
        wait_for(lambda: len(self.acknowledged) >= wanted)

    def _work(self, token):
        while not self._stopping.is_set() and (view := self._insist(token, "/next", {})):
            review = {"document": view["document"], "spans": [span(0, 3, "PER")], "key": str(next(_numbers))}
            if self._insist(token, "/reviews", review):
                self.acknowledged.append((review["document"], review["key"]))
            time.sleep(0.05)

    def _insist(self, token, path, body):
        while not self._abandoned.is_set():
            try:
                return self._rig.api(token, self._path + path, body)
            except urllib.error.HTTPError as error:
                with error:
                    self.refusals.append((error.code, error.read().decode()))
            except (OSError, HTTPException):
                pass
            time.sleep(0.2)
        return None


def children(pid):
    """Their command lines, by process id."""
    listing = subprocess.run(["pgrep", "-a", "-P", str(pid)], capture_output=True, text=True).stdout
    return {int(line.split()[0]): line for line in listing.splitlines()}


def descendants(pid):
    return [each for child in children(pid) for each in (child, *descendants(child))]


def wait_until_gone(pids):
    def states():
        command = ["ps", "-o", "stat=", "-p", ",".join(map(str, pids))]
        return subprocess.run(command, capture_output=True, text=True).stdout.split()

    assert pids
    wait_for(lambda: all(state.startswith("Z") for state in states()))
