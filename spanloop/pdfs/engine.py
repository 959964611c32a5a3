"""PDFium, at arm's length. It is not thread-safe, and a damaged file can crash or stall it.

So it runs in child processes, each used by one thread at a time. One that dies costs one file.
"""

import atexit
import subprocess
import sys
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from multiprocessing import Pipe
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from spanloop import limits
from spanloop.errors import InputError
from spanloop.pdfs.pages import Word

PICTURE_TYPE = "image/webp"
_MOST_PROCESSES = 3


class PageText(NamedTuple):
    width: float
    height: float
    text: str
    words: list[Word]
    scan: bool
    """It may show words that its text lacks."""


class Engine:
    """One process, with one PDF open. Pages count from 1."""

    def __init__(self) -> None:
        self._child, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "spanloop.pdfs.pdfium", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is its parent's business. It ends when the pipe closes.
            )
        self.key: Hashable = None
        self.page_count = 0

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def open(self, content: bytes, key: Hashable) -> None:
        self.key = None
        self.page_count = from_json(self._ask({"for": "opening"}, content))
        self.key = key

    def text(self, number: int) -> PageText:
        return PageText(**from_json(self._ask({"for": "words", "index": number - 1})))

    def picture(self, number: int, width: int) -> bytes:
        return self._ask({"for": "picture", "index": number - 1, "width": width})

    def scan(self, number: int) -> bytes:
        """A picture fit for Tesseract."""
        return self._ask({"for": "picture", "index": number - 1})

    def close(self) -> None:
        self._child.close()
        self._process.kill()
        self._process.wait()

    def _ask(self, request: dict[str, Any], content: bytes = b"") -> bytes:
        try:
            self._child.send_bytes(to_json(request))
            self._child.send_bytes(content)
            error, answer = self._child.recv_bytes(), self._child.recv_bytes()
        except (EOFError, OSError):
            self.close()
            where = f"page {request['index'] + 1} of this PDF" if "index" in request else "this PDF"
            raise InputError(
                f"{where} is damaged, or takes over {limits.PDF_PAGE_SECONDS} seconds or "
                f"{limits.PDF_MEMORY_BYTES / 2**30:.0f} GB to read. Print it to a new PDF, and use that."
            ) from None
        except BaseException:  # an answer is still on its way, and would be taken for the next one
            self.close()
            raise
        if error:
            raise InputError(error.decode())
        return answer


_idle: list[Engine] = []
_idle_lock = threading.Lock()
_turns = threading.BoundedSemaphore(_MOST_PROCESSES)


@contextmanager
def opened(content: Callable[[], bytes], key: Hashable = None) -> Iterator[Engine]:
    """A process that still has the file of this key open is not sent it again."""
    with _turns:
        engine = _take(key)
        try:
            if key is None or engine.key != key:
                engine.open(content(), key)
            yield engine
        finally:
            with _idle_lock:
                _idle.append(engine)


def _take(key: Hashable) -> Engine:
    with _idle_lock:
        _idle.sort(key=lambda engine: engine.key == key)
        while _idle:
            if (engine := _idle.pop()).is_alive:
                return engine
            engine.close()
    return Engine()


@atexit.register
def _close_idle() -> None:
    while _idle:
        _idle.pop().close()
