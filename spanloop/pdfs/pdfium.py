"""The child process that runs PDFium, for `engine`. It answers one request at a time."""

import io
import math
import resource
import signal
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import pypdfium2
from pydantic_core import from_json, to_json
from pypdfium2 import raw

from spanloop import limits
from spanloop.errors import InputError
from spanloop.pdfs.pages import SCALE, Word
from spanloop.text import word_offsets

Character = tuple[str, int]
"""With PDFium's index for it."""

_LINE_END_HYPHENS = "\x02\ufffe"  # PDFium gives one of these in place of both the hyphen and the break
_UNREADABLE = "\ufffd"
_GARBLED_SHARE = 0.1
_SMALLER = 0.8
_ROW_POINTS = 5
_STAMP_CHARACTERS = 300  # scanners and signing services add a line of real text to a picture of a page
_SCAN_DPI = 300
_MOST_PIXELS = 25_000_000
_LONGEST_SIDE = 16_000  # WebP and Tesseract both refuse much more


def _open(content: bytes) -> pypdfium2.PdfDocument:
    try:
        document = pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise InputError("this PDF is encrypted. Save a copy without its password.") from None
        raise
    if document.get_formtype() == raw.FORMTYPE_ACRO_FORM:
        document.init_forms()
    return document


def _words(document: pypdfium2.PdfDocument, index: int) -> bytes:
    page = document[index]
    own_characters = None
    if raw.FPDFPage_GetAnnotCount(page):
        # What was typed into a form, or onto the page, is no part of it until it is flattened.
        own_characters = page.get_textpage().count_chars()
        raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
        page.close()
        page = document[index]
    text_page = page.get_textpage()
    lines = [
        list(_digits_parted(text_page, line)) for line in _with_raised_text(text_page, _lines(text_page))
    ]
    if own_characters is not None:
        lines = _with_answers_in_place(text_page, lines, own_characters)
    characters = [character for line in lines for character in (*line, ("\n", 0))][:-1]
    text = "".join(character for character, _ in characters)
    if text.count(_UNREADABLE) > max(_GARBLED_SHARE * len(text), 5):
        text = ""  # its fonts don't say what their signs mean, so it is read like a picture
    width, height = page.get_size()
    words = list(_placed_words(page, text_page, text, [index for _, index in characters]))
    answer = {"width": width, "height": height, "text": text, "words": words, "scan": _is_scan(page, text)}
    page.close()
    return to_json(answer)


def _lines(text_page: pypdfium2.PdfTextPage) -> Iterator[list[Character]]:
    line: list[Character] = []
    for character, index in [*_characters(text_page), ("\n", 0)]:
        if character in _LINE_END_HYPHENS:
            line.append(("-", index))
        if character in _LINE_END_HYPHENS or character in "\r\n":
            if line:
                yield line[:-1] if line[-1][0] == " " else line
            line = []
        elif character.isspace():
            if line and line[-1][0] != " ":
                line.append((" ", index))
        elif character.isprintable() or unicodedata.category(character) not in ("Cc", "Cs"):
            line.append((character, index))
        else:
            line.append((_UNREADABLE, index))


def _characters(text_page: pypdfium2.PdfTextPage) -> Iterator[Character]:
    """A character past U+FFFF may come as two surrogates, each with an index of its own."""
    handle = text_page.raw
    codes = [raw.FPDFText_GetUnicode(handle, index) for index in range(text_page.count_chars())]
    numbered = enumerate(codes)
    for index, code in numbered:
        if 0xD800 <= code < 0xDC00 and index + 1 < len(codes) and 0xDC00 <= codes[index + 1] < 0xE000:
            code = 0x10000 + ((code - 0xD800) << 10) + next(numbered)[1] - 0xDC00
        yield chr(code) if code <= sys.maxunicode else _UNREADABLE, index


def _with_raised_text(
    text_page: pypdfium2.PdfTextPage, lines: Iterable[list[Character]]
) -> list[list[Character]]:
    """PDFium starts a new line at a superscript, as in `31st`, and again after it."""
    joined: list[list[Character]] = []
    for line in lines:
        if joined:
            (_, end), (_, start) = joined[-1][-1], line[0]
            _, bottom, right, top = text_page.get_charbox(end, loose=True)
            left, next_bottom, next_right, next_top = text_page.get_charbox(start, loose=True)
            height = top - bottom
            level = min(top, next_top) - max(bottom, next_bottom) > height / 4
            if level and abs(left - right) < height / 2 and next_right > right:
                joined[-1] += line if left - right < height / 8 else [(" ", end), *line]
                continue
        joined.append(line)
    return joined


def _digits_parted(text_page: pypdfium2.PdfTextPage, line: list[Character]) -> Iterator[Character]:
    """Small cents, or a footnote's mark, must not run into the number before them."""
    last_size = 0.0
    for character, index in line:
        size = 0.0
        if character.isdigit():
            left, bottom, right, top = text_page.get_charbox(index, loose=True)
            size = max(top - bottom, right - left)  # its height, whichever way it is turned
        if 0 < size < _SMALLER * last_size:
            yield " ", index
        last_size = size
        yield character, index


def _with_answers_in_place(
    text_page: pypdfium2.PdfTextPage, lines: list[list[Character]], own_characters: int
) -> list[list[Character]]:
    """What was typed is drawn last. This puts each answer after its question, and moves no other line."""
    boxes = [text_page.get_charbox(line[0][1], loose=True) for line in lines]
    own = [number for number, line in enumerate(lines) if line[0][1] < own_characters]

    def place(number: int) -> tuple[int, float, float]:
        if lines[number][0][1] < own_characters:
            return number, -math.inf, 0
        left, bottom, _, top = boxes[number]
        middle = (bottom + top) / 2
        beside = [
            each for each in own if boxes[each][1] <= middle <= boxes[each][3] and boxes[each][0] < left
        ]
        above = [each for each in own if boxes[each][1] > middle]
        question = min(
            beside or above, key=lambda each: math.dist(boxes[each][:2], (left, bottom)), default=-1
        )
        return question, -round(middle / _ROW_POINTS), left

    return [lines[number] for number in sorted(range(len(lines)), key=place)]


def _placed_words(
    page: pypdfium2.PdfPage, text_page: pypdfium2.PdfTextPage, text: str, indices: list[int]
) -> Iterator[Word]:
    # The page may be cropped and turned, so its shown corner and axes are asked for, once.
    to_page = pypdfium2.PdfPosConv(page, (0, 0, SCALE, SCALE, 0)).to_page
    (x0, y0), (x1, y1), (x2, y2) = to_page(0, 0), to_page(SCALE, 0), to_page(0, SCALE)
    area = ((x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0)) / SCALE or 1

    def shown(x: float, y: float) -> tuple[int, int]:
        across = ((x - x0) * (y2 - y0) - (y - y0) * (x2 - x0)) / area
        return _edge(across), _edge(((y - y0) * (x1 - x0) - (x - x0) * (y1 - y0)) / area)

    # One character's box at each end of a word is enough, and these calls are most of an import's time.
    first, last, handle = raw.FS_RECTF(), raw.FS_RECTF(), text_page.raw
    for start, end in word_offsets(text):
        raw.FPDFText_GetLooseCharBox(handle, indices[start], first)
        raw.FPDFText_GetLooseCharBox(handle, indices[end - 1], last)
        left, top = shown(min(first.left, last.left), max(first.top, last.top))
        right, bottom = shown(max(first.right, last.right), min(first.bottom, last.bottom))
        yield start, end, min(left, right), min(top, bottom), max(left, right), max(top, bottom)


def _edge(place: float) -> int:
    return round(place) if 0 < place < SCALE else SCALE if place > 0 else 0


def _is_scan(page: pypdfium2.PdfPage, text: str) -> bool:
    """Whether the page may show words that its text lacks."""
    if not text:
        return bool(raw.FPDFPage_CountObjects(page))
    if len(text) > _STAMP_CHARACTERS:
        return False
    pictures = (each.get_bounds() for each in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in pictures)
    return bool(covered > math.prod(page.get_size()) / 2)


def _picture(document: pypdfium2.PdfDocument, index: int, pixels_wide: int | None) -> bytes:
    """For a screen or, without a width, for Tesseract."""
    page = document[index]
    width, height = page.get_size()
    scale = min(
        pixels_wide / width if pixels_wide else _SCAN_DPI / 72,
        math.sqrt(_MOST_PIXELS / (width * height)),
        _LONGEST_SIDE / max(width, height),
    )
    picture = page.render(scale, grayscale=not pixels_wide).to_pil()
    file = io.BytesIO()
    picture.save(file, "WEBP" if pixels_wide else "PPM", quality=80, method=0)
    page.close()
    return file.getvalue()


def _serve(parent: Connection) -> None:
    document: Any = None
    while True:
        request, content = from_json(parent.recv_bytes()), parent.recv_bytes()
        signal.setitimer(signal.ITIMER_PROF, limits.PDF_PAGE_SECONDS)  # its signal ends the process
        error, answer = "", b""
        try:
            if request["for"] == "opening":
                if document is not None:
                    document.close()
                document = _open(content)
                answer = to_json(len(document))
            elif request["for"] == "words":
                answer = _words(document, request["index"])
            else:
                answer = _picture(document, request["index"], request.get("width"))
        except InputError as refusal:
            error = str(refusal)
        except pypdfium2.PdfiumError:
            error = "this PDF is damaged or cut short, or is no PDF. Copy, download or export it again."
        parent.send_bytes(error.encode())
        parent.send_bytes(answer)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would hold the document
    with suppress(ValueError):  # a lower limit is set already, or this is macOS
        resource.setrlimit(resource.RLIMIT_DATA, (limits.PDF_MEMORY_BYTES, limits.PDF_MEMORY_BYTES))
    with suppress(EOFError, ConnectionError):
        _serve(Connection(int(sys.argv[1])))
