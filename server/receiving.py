"""Receiving a request's body, which waitress does whole, before the application sees any of it."""

import io
import json
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

from flask import Flask
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.task import ErrorTask, WSGITask
from waitress.utilities import RequestEntityTooLarge
from werkzeug import exceptions

from spanloop import disk, limits
from spanloop.errors import SpanloopError, UnavailableError

from .access import allowed_bytes

TOO_LARGE = (
    f"This is more than the server takes in one request: {limits.REQUEST_BYTES / 2**20:.0f} MB, or for an "
    f"import {limits.UPLOAD_BYTES / 2**30:.0f} GB in {limits.UPLOAD_FILES:,} files. Send it in smaller "
    "parts, zip it, or use the `spanloop` command, which reads files of any size."
)


class _TooLarge(RequestEntityTooLarge):
    def to_response(self, ident: str | None = None) -> Any:
        body = json.dumps({"error": {"code": "too_large", "message": TOO_LARGE}})
        return f"{self.code} {self.reason}", [("Content-Type", "application/json")], body.encode()


class _Refusal(ErrorTask):
    request: Any  # the stubs take it for its error

    def execute(self) -> None:
        if isinstance(self.request.error, RequestEntityTooLarge):
            self.request.error = _TooLarge(TOO_LARGE)
        super().execute()


class _Dropped(io.RawIOBase):
    """Stands for a body that was not kept. Reading it raises the reason."""

    def __init__(self, reason: Exception) -> None:
        self._reason = reason

    def readinto(self, _buffer: Any) -> int:
        raise self._reason


class _Body(OverflowableBuffer):
    """Takes room on the disk only as far as its sender may.

    The rest is still read, since a client that is cut off while it sends never sees the answer. `allowed`
    asks the database from the thread that serves all sockets, so only a body too large for memory calls it.
    """

    def __init__(self, overflow: int, allowed: Callable[[], int]) -> None:
        super().__init__(overflow)
        self._allowed, self._length = cache(allowed), 0
        self._dropped: _Dropped | None = None

    def __len__(self) -> int:
        return self._length

    def append(self, data: Any) -> None:
        self._length += len(data)
        if self._dropped:
            return
        try:
            if self._length >= self.overflow and self._length > self._allowed():
                raise exceptions.RequestEntityTooLarge
            super().append(data)
        except (exceptions.HTTPException, SpanloopError) as refusal:
            self._drop(refusal)
        except OSError as error:
            if not disk.is_full(error):
                raise
            self._drop(UnavailableError(disk.FULL))

    def _drop(self, reason: Exception) -> None:
        self._dropped = _Dropped(reason)
        with suppress(OSError):  # closing tries the failed write again
            self.close()

    def getfile(self) -> Any:
        return self._dropped or super().getfile()


class _Parser(HTTPRequestParser):
    body_rcv: Any

    def __init__(self, adjustments: Any, channel: HTTPChannel, app: Flask) -> None:
        super().__init__(adjustments)
        self._channel, self._app = channel, app

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.chunked or self.content_length >= self.adj.inbuf_overflow:
            environ = WSGITask(self._channel, self).get_environment()  # type: ignore[arg-type]
            self.body_rcv.buf = _Body(self.adj.inbuf_overflow, partial(allowed_bytes, self._app, environ))


class Channel(HTTPChannel):
    """A connection that refuses in the API's shape, and as soon as the headers show that it must."""

    error_task_class = _Refusal

    def __init__(self, app: Flask, *arguments: Any, **options: Any) -> None:
        self.parser_class: Any = partial(_Parser, channel=self, app=app)
        super().__init__(*arguments, **options)

    def send_continue(self) -> None:
        # Waitress would invite the body that it has already refused, and answer only after gigabytes of it.
        if self.request and not self.request.error:
            super().send_continue()
