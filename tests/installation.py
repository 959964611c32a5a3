"""Spanloop as a user runs it: real commands and real server processes, in a throwaway home."""

import json
import os
import re
import subprocess
import sys
import urllib.request
from pathlib import Path

from tests.services import free_port, wait_for

SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
"""Real, and quicker than the default. Under pytest, every site uses it unless told otherwise."""


class Installation:
    def __init__(self, folder, **variables):
        self.folder = Path(folder)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.command = [sys.executable, "-P", "-m", "spanloop"]
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("SPANLOOP_") or name == "SPANLOOP_ENCODER"
        }
        self.environment = inherited | {"SPANLOOP_HOME": str(self.folder / "home"), **variables}
        self.server = None
        self._processes = []

    def run(self, *arguments, check=True, stdin=None):
        command = [*self.command, *map(str, arguments)]
        result = subprocess.run(
            command, env=self.environment, cwd=self.folder, input=stdin, capture_output=True, encoding="utf-8"
        )
        assert result.returncode == 0 or not check, result.stderr
        return result

    def start(self, *arguments):
        """Its output goes to `log`."""
        with (self.folder / "log").open("ab") as log:
            command = [*self.command, *map(str, arguments)]
            process = subprocess.Popen(command, env=self.environment, cwd=self.folder, stdout=log, stderr=log)
        self._processes.append(process)
        return process

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def serve(self):
        """Start the server, always on the same port, and return the sign-in link if it prints one."""
        (self.folder / "log").touch()
        seen = len(self.log)
        self.server = self.start("serve", "--port", self.port)
        wait_for(lambda: "one-time" in self.log[seen:] or self.server.poll() is not None)
        assert self.server.poll() is None, self.log
        return next(iter(re.findall(r"http\S+/sign-in/\S+", self.log[seen:])), None)

    def stop_server(self):
        self.server.terminate()
        self.server.wait(30)

    def close(self):
        for process in self._processes:
            process.terminate()
        for process in self._processes:
            process.wait(30)

    def import_records(self, project, records, *options):
        lines = "".join(json.dumps(record) + "\n" for record in records)
        return self.run("import", project, "-", *options, stdin=lines)

    def export(self, project, *options):
        return [json.loads(line) for line in self.run("export", project, *options).stdout.splitlines()]

    def api(self, token, path, body=None):
        """A POST if there is a body. Returns None for 204."""
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{self.url}/api{path}", data, {"Authorization": f"Bearer {token}"})
        with urllib.request.urlopen(request, timeout=60) as response:
            return json.loads(response.read() or "null")
