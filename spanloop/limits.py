"""The sizes past which input is refused, and the check that names share."""

import unicodedata
from functools import lru_cache

from spanloop.errors import InputError

DOCUMENT_CHARACTERS = 4_000_000  # 500 pages of small print
LINE_CHARACTERS = 32_000_000  # the longest document, with every character escaped, and its spans
ID_CHARACTERS = 500  # four bytes each still fit in a PostgreSQL index entry
NAME_CHARACTERS = 64
LABELS = 500
UPLOAD_BYTES = 2 * 1024**3
UPLOAD_FILES = 9990
FORM_PARTS = UPLOAD_FILES + 10  # the rest of the form
JSON_DEPTH = 200  # the JSON parser's own
ARCHIVE_DEPTH = 3
# A packed file may unpack to UNPACKED_FREE_BYTES plus EXPANSION times its size, up to UNPACKED_BYTES.
# Text packs to a third or a tenth, and very repetitive JSON to a hundredth.
UNPACKED_FREE_BYTES = 64 * 1024**2
EXPANSION = 200
UNPACKED_BYTES = 20 * 1024**3
DOCBIN_BYTES = 2 * 1024**3  # unpacked; it has to fit in memory
PDF_PAGES = 2000
PDF_BYTES = 200 * 1024**2
PDF_PAGE_SECONDS = 20  # of processor time; a page of text takes a hundredth of one
PDF_MEMORY_BYTES = 2 * 1024**3
OCR_PAGE_SECONDS = 180
TRIED_PAGES = 100  # someone waits for the answer, and others wait behind them
REQUEST_BYTES = 32 * 1024**2
STRANGER_BYTES = 64 * 1024  # from someone who is not signed in
ROW_ID = 2**63 - 1


def plain_name(name: str) -> str:
    """As it is stored, however it was typed."""
    return unicodedata.normalize("NFC", name.strip())


@lru_cache(maxsize=1024)  # an import asks about the same few labels for every span
def clean_name(name: str, kind: str) -> str:
    """The name of a project, label or person, without the spaces around it."""
    name = plain_name(name)
    if not name:
        raise InputError(f"A {kind} name can't be empty.")
    if len(name) > NAME_CHARACTERS:
        raise InputError(f"The {kind} name {name[:20]!r}… is longer than {NAME_CHARACTERS} characters.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise InputError(f"The {kind} name {name!r} holds a control character. Remove it.")
    return name
