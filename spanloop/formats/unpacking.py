"""From what the user gave to the files in it: through folders, zip archives and compression."""

import bz2
import gzip
import lzma
import os
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

from spanloop import limits
from spanloop.errors import InputError
from spanloop.formats.input_file import InputFile, stem_and_suffix
from spanloop.formats.options import ReadOptions
from spanloop.formats.records import Problem, Refusal
from spanloop.formats.source import Source
from spanloop.formats.streams import Expansion, counted, damage_reported

_COMPRESSIONS: dict[str, tuple[re.Pattern[bytes], Callable[[Any], Any]]] = {
    "gzip file": (re.compile(rb"\x1f\x8b"), gzip.open),
    "bzip2 file": (re.compile(rb"BZh\d(?:1AY&SY|\x17rE8P)"), bz2.open),
    "xz file": (re.compile(rb"\xfd7zXZ\0"), lzma.open),
}
ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
_JUNK = re.compile(r"\..+|__MACOSX|~\$.*|Thumbs\.db|desktop\.ini|.*\.conf", re.IGNORECASE)
_TOO_DEEP = f"it is packed more than {limits.ARCHIVE_DEPTH} times over. Unpack it first."


class _Listed(NamedTuple):
    name: str
    attach: Callable[[InputFile], None]
    """Gives the file its stream."""
    expansion: Expansion | None = None
    """That of its archive."""
    depth: int = 0


def size_on_disk(sources: Sequence[Source]) -> int:
    files = (each for source in sources for each in (_walk(source) if source.path.is_dir() else [source]))
    return sum(each.path.stat().st_size for each in files if each.path.is_file())


def files_in(
    sources: Sequence[Source], options: ReadOptions, count_bytes: Callable[[int], None]
) -> Iterator[InputFile | Problem]:
    """Each file is open until the next is asked for."""

    def on_disk(source: Source, *, may_be_pipe: bool = False) -> _Listed:
        return _Listed(source.name, partial(_attach_path, source, may_be_pipe, count_bytes))

    listed: list[_Listed] = []
    named = {stem_and_suffix(source.name) for source in sources}
    for source in sources:
        if source.path.is_dir():
            inside = [on_disk(each, may_be_pipe=each is source) for each in _walk(source)]
            listed += inside
            if not inside:
                yield Problem(source.name, "this folder has no files to read.")
        elif len(sources) == 1 or not _JUNK.fullmatch(source.name.rpartition("/")[2]):
            listed.append(on_disk(source, may_be_pipe=True))
            # An upload is stored without a suffix, so this never looks among other people's uploads.
            if source.path.suffix.lower() == ".ann" and (text := source.path.with_suffix(".txt")).is_file():
                name = stem_and_suffix(source.name)[0] + ".txt"
                if stem_and_suffix(name) not in named:
                    listed.append(on_disk(Source(text, name, source.holds_values)))
    yield from _open_each(listed, options, in_collection=len(listed) > 1)


def _walk(folder: Source) -> Iterator[Source]:
    """What can't be entered or is no plain file is listed too, so that opening it names the cause."""
    try:
        children = sorted(os.scandir(folder.path), key=lambda child: child.name)
    except OSError:
        yield folder
        return
    for child in children:
        if not _JUNK.fullmatch(child.name):
            name = f"{folder.name.rstrip('/')}/{os.fsencode(child.name).decode(errors='replace')}"
            inner = Source(folder.path / child.name, name, folder.holds_values)
            yield from _walk(inner) if child.is_dir(follow_symlinks=False) else [inner]


def _attach_path(
    source: Source, may_be_pipe: bool, count_bytes: Callable[[int], None], file: InputFile
) -> None:
    regular = source.path.is_file()
    if not (regular or may_be_pipe):  # a pipe in a folder would block for ever
        raise InputError("this is not a plain file, or can't be opened. Import it by its own name.")

    def count(size: int) -> None:
        count_bytes(size)
        file.expansion.read += size

    with damage_reported("file"):
        stream = file.enter_context(source.path.open("rb"))
        file.size = file.expansion.size = os.fstat(stream.fileno()).st_size
    file.holds_values = source.holds_values
    file.use(counted(stream, "file", count, seekable=regular))


def _attach_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, file: InputFile) -> None:
    if member.flag_bits & 1:
        raise InputError("it has a password. Unpack the archive first.")
    with damage_reported("zip archive"):
        stream = file.enter_context(archive.open(member))
    file.size = member.file_size
    file.use(counted(stream, "zip archive", file.expansion.add))


def _open(listed: _Listed, options: ReadOptions, stack: ExitStack) -> InputFile:
    file = stack.enter_context(InputFile(listed.name, options, listed.expansion or Expansion()))
    listed.attach(file)
    for _ in range(limits.ARCHIVE_DEPTH + 1):
        kind = next((kind for kind, (start, _) in _COMPRESSIONS.items() if start.match(file.head)), None)
        if kind is None:
            return file
        stream = file.enter_context(_COMPRESSIONS[kind][1](file.stream))
        file.use(counted(stream, kind, file.expansion.add))
    raise InputError(_TOO_DEEP)


def _open_each(
    listed: Sequence[_Listed], options: ReadOptions, *, in_collection: bool
) -> Iterator[InputFile | Problem]:
    parts = [stem_and_suffix(each.name) for each in listed]
    annotated = {stem for stem, suffix in parts if suffix == ".ann"}
    beside_pdfs = any(suffix in (".pdf", ".zip") for _, suffix in parts)
    namesakes = Counter(stem.rpartition("/")[2] for stem in annotated)
    texts = {
        stem: each
        for each, (stem, suffix) in zip(listed, parts, strict=True)
        if suffix == ".txt" and stem in annotated
    }
    for each, (stem, suffix) in zip(listed, parts, strict=True):
        if texts.get(stem) is each:
            continue
        try:
            with ExitStack() as stack:
                file = _open(each, options, stack)
                file.in_collection, file.beside_pdfs = in_collection, beside_pdfs
                if suffix == ".ann" and stem in texts:
                    file.annotated_text = _open(texts[stem], options, stack)
                    folder, _, base = stem.rpartition("/")
                    file.telling_folder = folder if namesakes[base] > 1 else None
                if file.head.startswith(ZIP_STARTS) and (members := _members(file, each.depth + 1)):
                    yield from _open_each(members, options, in_collection=True)
                else:
                    yield file
        except InputError as error:
            yield (Refusal if suffix == ".pdf" else Problem)(each.name, str(error))


def _members(file: InputFile, depth: int) -> list[_Listed] | None:
    """None for an Excel workbook, which is a zip archive too."""
    with damage_reported("zip archive"):
        archive = file.enter_context(zipfile.ZipFile(file.seekable()))
    # zipfile never gives more than a member declares, so this also guards whoever reads a workbook.
    file.expansion.check(sum(member.file_size for member in archive.infolist()))
    names = set(archive.namelist())
    if "xl/workbook.xml" in names:
        return None
    if names & {"[Content_Types].xml", "mimetype"}:
        raise InputError("of office documents, only .xlsx can be read. Save it as .xlsx, CSV or plain text.")
    if depth > limits.ARCHIVE_DEPTH:
        raise InputError(_TOO_DEEP)
    members = [
        _Listed(f"{file.name}/{path}", partial(_attach_member, archive, member), file.expansion, depth)
        for member in archive.infolist()
        if not (path := member.filename.replace("\\", "/")).endswith("/")
        and not any(_JUNK.fullmatch(part) and part != ".." for part in path.split("/"))
    ]
    if not members:
        raise InputError("this archive has no files to read.")
    return sorted(members, key=lambda member: member.name)
