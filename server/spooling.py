"""Holding a form's files on disk while its request is handled."""

import io
import tempfile
from typing import IO, Any

from flask import Request


class SpoolingRequest(Request):
    """All its files share one temporary file.

    By default a small file stays in memory and a large one takes a descriptor, and thousands exhaust either.
    """

    _spool: IO[bytes] | None = None

    def _get_file_stream(self, *_arguments: Any, **_options: Any) -> Any:
        self._spool = self._spool or tempfile.TemporaryFile()  # noqa: SIM115
        return _Part(self._spool)

    def close(self) -> None:
        super().close()
        if self._spool:
            self._spool.close()


class _Part(io.RawIOBase):
    """One file's stretch of the spool. It is written whole before the next part is made."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool
        self._start = spool.seek(0, io.SEEK_END)
        self._size = self._at = 0

    def readable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        written = self._spool.write(data)
        self._at = self._size = self._size + written
        return written

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._at, io.SEEK_END: self._size}[whence]
        return self._at

    def readinto(self, buffer: Any) -> int:
        self._spool.seek(self._start + self._at)
        data = self._spool.read(max(min(len(buffer), self._size - self._at), 0))
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)
