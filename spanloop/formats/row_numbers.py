"""Files of one corpus that each number their rows from 0 or 1."""

from collections.abc import Iterable, Iterator

from spanloop import limits
from spanloop.formats.input_file import InputFile
from spanloop.formats.records import Item, Record


class RowNumbers:
    def __init__(self) -> None:
        self._prefixes: dict[str, dict[int, str]] = {"0": {}, "1": {}}
        """For a first id and a hash of its text. Files that agree on both hold the same documents."""
        self._taken: dict[str, set[str]] = {"0": set(), "1": set()}

    def kept_apart(self, file: InputFile, items: Iterable[Item]) -> Iterator[Item]:
        """If an earlier file began with the same row number but another text, ids get this file's name."""
        prefix = None
        for item in items:
            if isinstance(item, Record):
                if prefix is None:
                    prefix = self._prefix(file, item)
                if prefix and str(item.id).isdecimal():
                    item.id = f"{prefix}:{item.id}"[-limits.ID_CHARACTERS :]
                    item.notes.append(
                        "Ids that are row numbers in two files, now prefixed with the file's name"
                    )
            yield item

    def _prefix(self, file: InputFile, first: Record) -> str:
        known = self._prefixes.get(str(first.id))
        if known is None:
            return ""
        taken = self._taken[str(first.id)]
        name = file.name if file.base_name in taken else file.base_name
        prefix = known.setdefault(hash(first.text), name if known else "")
        taken.add(prefix)
        return prefix
