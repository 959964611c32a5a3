"""A file to read, as lines of text."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import webencodings

from spanloop import limits
from spanloop.errors import InputError

_CHUNK_BYTES = 1 << 18
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)")
# No decoder gives a lone surrogate, so one can stand for bytes that did not decode, and name their line.
_UNDECODABLE = "\udcff"
codecs.register_error("spanloop.mark", lambda error: (_UNDECODABLE, error.end))


@dataclass
class Source:
    path: Path
    name: str
    """As the user knows it. An upload is stored under another."""
    encoding: str = "utf-8"
    """A byte-order mark overrules it."""
    bytes_read: int = 0

    def __post_init__(self) -> None:
        if webencodings.lookup(self.encoding) is None:
            raise InputError(f"{self.encoding!r} is not an encoding. Try utf-8, windows-1252 or shift_jis.")

    def lines(self) -> Iterator[str]:
        """Each line with its own ending, so that joined they are exactly the file's text."""
        pieces: list[str] = []
        waiting = 0
        for chunk in webencodings.iter_decode(self._chunks(), self.encoding, "spanloop.mark")[0]:
            # A last CR waits for the next chunk, which may begin with its LF.
            cut = max(chunk.rfind("\n"), chunk.rfind("\r", 0, -1)) + 1
            if cut:
                yield from _LINE.findall("".join([*pieces, chunk[:cut]]))
                pieces, waiting = [], 0
            pieces.append(chunk[cut:])
            waiting += len(chunk) - cut
            if waiting > limits.LINE_CHARACTERS:
                raise InputError(
                    f"a line is longer than {limits.LINE_CHARACTERS:,} characters. "
                    "Put each document on a line of its own."
                )
        yield from filter(None, re.split(r"(?<=\r)", "".join(pieces)))

    def check_decoded(self, line: str) -> None:
        if _UNDECODABLE in line:
            raise InputError(
                f"this is not {self.encoding} text. Save the file as UTF-8, or name its encoding "
                "(--encoding windows-1252, or Encoding on the upload page)."
            )

    def _chunks(self) -> Iterator[bytes]:
        try:
            with self.path.open("rb") as file:
                while chunk := file.read(_CHUNK_BYTES):
                    self.bytes_read += len(chunk)
                    yield chunk
        except OSError as error:
            raise InputError(f"can't be read: {error.strerror}.") from None
