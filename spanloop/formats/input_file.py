"""One open file, with its compression taken off: as bytes, as text or as lines."""

import codecs
import io
import posixpath
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cached_property, partial
from itertools import chain
from typing import IO

import webencodings

from spanloop import limits
from spanloop.errors import InputError
from spanloop.formats import streams
from spanloop.formats.options import Detected, ReadOptions
from spanloop.pdfs.pages import Extent

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)")
_COMPRESSED = re.compile(r"\.(?:gz|bz2|xz)$", re.IGNORECASE)
# No decoder gives a lone surrogate, so one can stand for bytes that did not decode, and name their line.
_UNDECODABLE = "\udcff"
codecs.register_error("spanloop.mark", lambda error: (_UNDECODABLE, error.end))


def stem_and_suffix(name: str) -> tuple[str, str]:
    """`a/b.JSONL.gz` gives `a/b` and `.jsonl`."""
    stem, suffix = posixpath.splitext(_COMPRESSED.sub("", name))
    return stem, suffix.lower()


class InputFile(ExitStack):
    """It may be a pipe, so it is read once. `head` and `opening` look ahead without using anything up."""

    stream: io.BufferedReader

    def __init__(self, name: str, options: ReadOptions, expansion: streams.Expansion) -> None:
        super().__init__()
        self.name = name
        self.options = options
        self.expansion = expansion
        self.base_name = name.rpartition("/")[2]
        self.stem, self.suffix = stem_and_suffix(self.base_name)
        self.detected = Detected(name, "")
        self.head = b""
        self.in_collection = False
        """It came in a folder or an archive, or along with other files."""
        self.annotated_text: InputFile | None = None
        """For brat's `.ann`, its `.txt`."""
        self.telling_folder: str | None = None
        """Its folder's name, if other folders hold a `.ann` of the same name."""
        self.size = 0
        """In bytes, where that is known before it is read."""
        self.holds_values = False
        self.beside_pdfs = False
        self.pdf_extent = Extent()
        self.on_page: Callable[[int, int], None] = lambda number, count: None

    def use(self, stream: io.BufferedReader) -> None:
        self.stream = self.enter_context(stream)
        self.head = stream.peek()

    @property
    def is_empty(self) -> bool:
        return len(self.head) < streams.CHUNK_BYTES and not self.head.removeprefix(codecs.BOM_UTF8).strip()

    def seekable(self) -> IO[bytes]:
        """For the formats whose index is at their end."""
        if not self.stream.seekable():
            with streams.damage_reported("file"):
                copy = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
                shutil.copyfileobj(self.stream, copy)
            self.stream = copy  # type: ignore[assignment]
        self.stream.seek(0)
        return self.stream

    @cached_property
    def _decoded(self) -> Iterator[str]:
        chunks = iter(partial(self.stream.read, streams.CHUNK_BYTES), b"")
        yield from webencodings.iter_decode(chunks, self.options.encoding, "spanloop.mark")[0]

    @cached_property
    def opening(self) -> str:
        return next(self._decoded, "")

    @cached_property
    def opening_lines(self) -> list[str]:
        """With their endings, and without a last one that the opening may have cut."""
        lines = io.StringIO(self.opening, newline="").readlines()
        return lines if len(self.head) < streams.CHUNK_BYTES else lines[:-1] or lines

    def text_chunks(self) -> Iterator[str]:
        return chain([self.opening], self._decoded)

    def lines(self) -> Iterator[str]:
        """Each line with its own ending, so that joined they are exactly the file's text."""
        pieces: list[str] = []
        waiting = 0
        for chunk in self.text_chunks():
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

    def check_decoded(self, text: str) -> None:
        if _UNDECODABLE in text:
            raise InputError(
                f"this is not {self.options.encoding} text. Save the file as UTF-8, or name its encoding "
                "(--encoding windows-1252, or Encoding on the upload page)."
            )
