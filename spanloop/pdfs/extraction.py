"""From a PDF to one text, with the place of each word."""

import os
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import NamedTuple

from spanloop import limits
from spanloop.errors import InputError
from spanloop.pdfs import ocr
from spanloop.pdfs.engine import Engine, PageText, opened
from spanloop.pdfs.pages import Extent, Page, Reading, Word

_BETWEEN_PAGES = "\n\n"
_SCANS_AT_ONCE = min(max((os.cpu_count() or 1) - 1, 1), 8)  # a core stays free for the people at work

_Scanning = Future[tuple[str, list[Word]]]


class Extracted(NamedTuple):
    text: str
    pages: list[Page]
    page_count: int
    unread: list[int]
    """The numbers of the pages that look scanned, when there is no Tesseract."""


def extract(content: bytes, language: str, on_page: Callable[[int, int], None], extent: Extent) -> Extracted:
    texts: list[str] = []
    pages: list[Page] = []
    unread: list[int] = []
    length = 0
    with opened(lambda: content) as engine:
        count = engine.page_count
        if count > extent.most_pages:
            way = "Split it." if count > limits.PDF_PAGES else "Import it, or use `spanloop predict`."
            raise InputError(f"this PDF has {count:,} pages, over {extent.most_pages:,}. {way}")
        with closing(_read_pages(engine, min(extent.first_pages, count), language)) as read:
            for number, (page, reading) in enumerate(read, 1):
                if page.text:
                    length += len(_BETWEEN_PAGES) if texts else 0
                    texts.append(page.text)
                start, length = length, length + len(page.text)
                if length > limits.DOCUMENT_CHARACTERS:
                    raise InputError(
                        f"by page {number:,}, this PDF has over {limits.DOCUMENT_CHARACTERS:,} characters, "
                        "the most for one document. Split it."
                    )
                pages.append(Page(number, start, length, page.width, page.height, reading, page.words))
                unread += [number] * page.scan
                on_page(number, count)
    return Extracted(_BETWEEN_PAGES.join(texts), pages, count, unread)


def _read_pages(engine: Engine, count: int, language: str) -> Generator[tuple[PageText, Reading], None, None]:
    """In order, while Tesseract works on a few pages ahead."""
    can_scan, checked = ocr.is_installed(), False
    waiting: deque[tuple[PageText, _Scanning | None]] = deque()
    with ThreadPoolExecutor(_SCANS_AT_ONCE) as scanners:
        for number in range(1, count + 1):
            page, scanning = engine.text(number), None
            if page.scan and can_scan:
                if not checked:
                    ocr.check_language(language)
                    checked = True
                scanning = scanners.submit(ocr.read, engine.scan(number), language)
            waiting.append((page, scanning))
            if len(waiting) > _SCANS_AT_ONCE:
                yield _fuller(*waiting.popleft())
        while waiting:
            yield _fuller(*waiting.popleft())


def _fuller(page: PageText, scanning: _Scanning | None) -> tuple[PageText, Reading]:
    """A page's own text has no misread letters, so it stands unless Tesseract finds clearly more."""
    if scanning:
        text, words = scanning.result()
        page = page._replace(scan=False)
        if _letters(text) > 1.2 * _letters(page.text):
            return page._replace(text=text, words=words), "ocr" if text else "none"
    return page, "text" if page.text else "none"


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))
