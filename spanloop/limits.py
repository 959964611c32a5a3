"""The sizes past which input is refused, and the check that names share."""

import unicodedata
from functools import lru_cache

from spanloop.errors import InputError

DOCUMENT_CHARACTERS = 2_000_000
LINE_CHARACTERS = 32_000_000  # the longest document, with every character escaped, and its spans
ID_CHARACTERS = 500  # four bytes each still fit in a PostgreSQL index entry
NAME_CHARACTERS = 64
LABELS = 500
UPLOAD_BYTES = 2 * 1024**3
REQUEST_BYTES = 32 * 1024**2
ROW_ID = 2**63 - 1


@lru_cache(maxsize=1024)  # an import asks about the same few labels for every span
def clean_name(name: str, kind: str) -> str:
    """The name of a project, label or person, without the spaces around it."""
    name = unicodedata.normalize("NFC", name.strip())
    if not name:
        raise InputError(f"A {kind} name can't be empty.")
    if len(name) > NAME_CHARACTERS:
        raise InputError(f"The {kind} name {name[:20]!r}… is longer than {NAME_CHARACTERS} characters.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise InputError(f"The {kind} name {name!r} holds a control character. Remove it.")
    return name
