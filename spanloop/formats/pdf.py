"""PDF: a file is one document, and is kept so that its pages can be shown."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import PurePosixPath

from spanloop import limits
from spanloop.errors import InputError
from spanloop.formats.input_file import InputFile
from spanloop.formats.records import Item, Record, derived_id
from spanloop.pdfs.extraction import extract
from spanloop.pdfs.pages import Pdf

_NO_TESSERACT = "Install Tesseract, and scanned pages will be read."


def read(file: InputFile) -> Iterator[Item]:
    content = file.stream.read(limits.PDF_BYTES + 1) if file.size <= limits.PDF_BYTES else None
    if content is None or len(content) > limits.PDF_BYTES:
        raise InputError(f"this PDF is over {limits.PDF_BYTES / 2**20:.0f} MB. Split or compress it.")
    file.size = len(content)
    text, pages, count, unread = extract(content, file.options.ocr_language, file.on_page, file.pdf_extent)
    if not text and len(pages) == count:
        raise InputError(f"no page of this PDF has text. {_NO_TESSERACT if unread else 'Is it blank?'}")
    meta = {"file": file.base_name}
    record = Record(file.name, derived_id(text, meta), text, meta, pdf=Pdf(content, pages))
    # Its folder tells it from a namesake. It is no part of the id, so a file that was moved is still known.
    if (folder := PurePosixPath(file.name).parent.name) not in ("", ".."):
        meta["folder"] = folder
    if unread:
        record.warnings.append(f"no text could be read on scanned {_listed(unread)}. {_NO_TESSERACT}")
    if blank := [page.number for page in pages if page.reading == "none" and page.number not in unread]:
        record.warnings.append(f"there is no text on {_listed(blank)}.")
    record.notes += ["Scanned pages, read by Tesseract" for page in pages if page.reading == "ocr"]
    yield record


def _listed(numbers: list[int]) -> str:
    """`page 2`, `pages 2–5, 9`."""
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda at: at[1] - at[0]))
    named = ", ".join(f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"page{'s' if numbers[1:] else ''} {named}"
