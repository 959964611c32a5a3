"""What the server benchmark asks of each tool, and how a peer is installed and started."""

import json
import os
import secrets
import signal
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

import requests

from tests.services import free_port

Record = dict[str, Any]
"""With `id`, `text` and maybe `spans`, as in our JSON Lines."""

SpansOf = Callable[[str], list[dict[str, Any]]]
Rounds = Iterator[int]
"""Gives the document that is open. Each further step saves it and opens the next."""


class Browser(requests.Session):
    """Keeps cookies and its connection, and raises on an error."""

    def __init__(self, url: str) -> None:
        super().__init__()
        self.trust_env = False
        self._url = url

    def request(self, method: str, path: str, **options: Any) -> requests.Response:
        response = super().request(method, self._url + path, timeout=1800, **options)
        response.raise_for_status()
        return response


class Tool(ABC):
    title: ClassVar[str]
    first_page: ClassVar[str]

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.password = secrets.token_hex(12)
        self.environment = dict(os.environ)
        self._processes: list[subprocess.Popen[bytes]] = []

    @abstractmethod
    def launch(self) -> None:
        """Start its processes, and don't wait for them."""

    @abstractmethod
    def set_up(self) -> None:
        """From an empty folder to a running server with an admin signed in."""

    @abstractmethod
    def create(self, name: str, labels: Sequence[str]) -> Any:
        """A project, as the other methods take it."""

    @abstractmethod
    def as_file(self, records: Iterable[Record]) -> bytes:
        """In the format that it imports best."""

    @abstractmethod
    def upload(self, project: Any, file: bytes) -> None:
        """Returns when the documents can be annotated."""

    @abstractmethod
    def download(self, project: Any) -> bytes: ...

    @abstractmethod
    def count_spans(self, downloaded: bytes) -> int: ...

    @abstractmethod
    def annotator(self, name: str, project: Any) -> Callable[[SpansOf], Rounds]:
        """Sign a new person in. The result makes its page's requests, from a save to the next text."""

    def start(self) -> None:
        self.launch()
        while True:
            with suppress(requests.ConnectionError), Browser(self.url) as browser:
                browser.get(self.first_page)
                return
            if any(process.poll() is not None for process in self._processes):
                raise RuntimeError(f"{self.title} did not start:\n{(self.folder / 'log').read_text()}")
            time.sleep(0.02)

    def stop(self) -> None:
        while self._processes:
            process = self._processes.pop()
            for request in (signal.SIGTERM, signal.SIGKILL):  # doccano's worker may ignore the first
                with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, request)
                    process.wait(5)

    def spawn(self, *command: object) -> None:
        with (self.folder / "log").open("ab") as log:
            self._processes.append(
                subprocess.Popen(
                    list(map(str, command)),
                    env=self.environment,
                    cwd=self.folder,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            )

    def run(self, *command: object) -> str:
        arguments = list(map(str, command))
        result = subprocess.run(
            arguments, env=self.environment, cwd=self.folder, capture_output=True, text=True
        )
        if result.returncode:
            raise RuntimeError(result.stderr)
        return result.stdout


def installed(folder: Path, requirements: Sequence[str]) -> Path:
    """The programs of a virtual environment that holds a peer, which is made on first use."""
    if not (folder / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *requirements], check=True)
        (folder / "installed").touch()
    return folder / "bin"


def as_lines(objects: Iterable[object]) -> bytes:
    return "".join(json.dumps(each) + "\n" for each in objects).encode()
