"""Real PostgreSQL and Redis servers, private to one test run."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path

import pytest


def need(program, search=()):
    """The program's path. Without it the test is skipped, and the summary names the group."""
    found = next(filter(None, (shutil.which(program, path=folder) for folder in (*search, None))), None)
    return found or pytest.skip(f"needs {program}")


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return result


def _own_ports():
    """Below those that the system hands out, and apart from other test processes', since some wait unused."""
    first = 10_000 + 1000 * (int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 20)
    return islice(cycle(range(first, first + 1000)), os.getpid() % 1000, None)


_ports = _own_ports()


def free_port():
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := next(_ports))):
            return port


class PostgresqlServer:
    def __init__(self, folder, durable):
        debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
        self._programs = Path(need("initdb", debian)).resolve().parent
        self._user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        self._folder = folder
        port = free_port()
        self._options = f"-h 127.0.0.1 -p {port} -k {folder} -c fsync={durable}"
        self.url = f"postgresql://spanloop@127.0.0.1:{port}/"
        """It lacks only the database's name."""
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "-U", "spanloop", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")

    def start(self):
        self._run("pg_ctl", "-o", self._options, "-l", f"{self._folder}/log", "start")

    def stop(self):
        """As in a crash: it has to recover when it starts again."""
        if Path(self._folder, "data", "postmaster.pid").exists():
            self._run("pg_ctl", "-m", "immediate", "stop")

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", f"{self._folder}/data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)


@contextmanager
def running_postgresql(durable=False):
    with tempfile.TemporaryDirectory() as folder:
        server = PostgresqlServer(folder, durable)
        server.start()
        try:
            yield server
        finally:
            server.stop()


@contextmanager
def postgresql(durable=False):
    """Yields a URL that lacks only the database's name."""
    with running_postgresql(durable) as server:
        yield server.url


class RedisServer:
    def __init__(self, folder):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self._command = [need("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self._folder = folder

    def start(self):
        self._process = subprocess.Popen(self._command, cwd=self._folder, stdout=subprocess.DEVNULL)
        wait_for(self._listening)

    def stop(self):
        self._process.kill()
        self._process.wait()

    def _listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


def open_files(process):
    """The status of each file that it has open, on Linux."""
    found = []
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):  # closed since it was listed
            found.append(link.stat())
    return found
