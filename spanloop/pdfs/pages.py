"""Pages, and where the words of a text stand on them."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from spanloop import limits

SCALE = 10_000
"""A word's edges count ten-thousandths of its page's width and height, from the top left as it is shown."""

Word = tuple[int, int, int, int, int, int]
"""Start and end in the text of its page, then left, top, right and bottom."""

Reading = Literal["text", "ocr", "none"]
"""Where a page's text came from: the file itself, Tesseract, or nowhere."""


class Page(NamedTuple):
    """Its stretch of the document's text, and its size in points."""

    number: int
    start: int
    end: int
    width: float
    height: float
    reading: Reading
    words: Sequence[Word] = ()


class Extent(NamedTuple):
    """How much of a PDF is read."""

    most_pages: int = limits.PDF_PAGES
    """One with more is refused."""
    first_pages: int = limits.PDF_PAGES
    """A preview stops after these."""


class Pdf(NamedTuple):
    content: bytes
    pages: Sequence[Page]


def described(page: Page) -> dict[str, Any]:
    return {name: value for name, value in page._asdict().items() if name != "words"}


def placed_words(page: Page, text_length: int) -> list[dict[str, Any]]:
    """With offsets into the document's text. A piece's page also has words of other pieces, left out here."""
    return [
        {"start": page.start + start, "end": page.start + end, "box": [edge / SCALE for edge in box]}
        for start, end, *box in page.words
        if page.start + start >= 0 and page.start + end <= text_length
    ]
