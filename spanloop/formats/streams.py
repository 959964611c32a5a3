"""Byte streams that are counted as they are read, and whose faults reach the user as messages."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

from spanloop import limits
from spanloop.errors import InputError

CHUNK_BYTES = 1 << 16


@contextmanager
def damage_reported(kind: str) -> Iterator[None]:
    """For a library that parses a file: given a damaged one, it may raise anything."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.strerror and kind == "file":
            raise InputError(f"can't be read: {error.strerror}.") from None
        cause = " ".join(str(error).split())[:120] or type(error).__name__
        raise InputError(
            f"this {kind} is damaged or cut short ({cause!r}). Copy, download or export it again."
        ) from None


@dataclass
class Expansion:
    """How far one file on disk has been unpacked, through all its layers."""

    size: int = 0
    """On disk. A pipe has none."""
    read: int = 0
    unpacked: int = 0

    def add(self, size: int) -> None:
        """It goes by what has been read so far, so a large file is refused as soon as a small one."""
        self.unpacked += size
        _check_ratio(self.unpacked, self.read)

    def check(self, declared: int) -> None:
        """For a file that says what it unpacks to."""
        _check_ratio(self.unpacked + declared, max(self.size, self.read))


def _check_ratio(unpacked: int, packed: int) -> None:
    if unpacked > min(limits.UNPACKED_FREE_BYTES + limits.EXPANSION * packed, limits.UNPACKED_BYTES):
        raise InputError(
            f"it unpacks to more than {limits.EXPANSION} times its size, or more than "
            f"{limits.UNPACKED_BYTES / 2**30:.0f} GB. If that is right, import it unpacked or in parts."
        )


def counted(
    stream: IO[bytes] | io.BufferedIOBase, kind: str, count: Callable[[int], None], *, seekable: bool = False
) -> io.BufferedReader:
    """Its first `peek` gives a whole chunk, even from a pipe."""
    return io.BufferedReader(_Counted(stream, kind, count, seekable), CHUNK_BYTES)


class _Counted(io.RawIOBase):
    def __init__(
        self, stream: IO[bytes] | io.BufferedIOBase, kind: str, count: Callable[[int], None], seekable: bool
    ) -> None:
        self._stream, self._kind, self._count, self._seekable = stream, kind, count, seekable

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._seekable

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._stream.seek(offset, whence) if self._seekable else 0

    def readinto(self, buffer: Any) -> int:
        with damage_reported(self._kind):
            data = self._stream.read(len(buffer))
        self._count(len(data))
        buffer[: len(data)] = data
        return len(data)
