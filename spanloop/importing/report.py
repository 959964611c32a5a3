"""What an import did, and what it left out."""

import logging
from collections import Counter
from dataclasses import dataclass, field

from spanloop.formats.records import Problem
from spanloop.wording import counted, tallied

KEPT = 1000
_WARNINGS_TOLD = 20

log = logging.getLogger(__name__)


@dataclass
class ImportReport:
    documents: int = 0
    reviews: int = 0
    spans: int = 0
    held_out: int = 0
    formats: list[str] = field(default_factory=list)
    new_labels: list[str] = field(default_factory=list)
    annotators: list[str] = field(default_factory=list)
    notes: Counter[str] = field(default_factory=Counter)
    left_out: int = 0
    problems: list[Problem] = field(default_factory=list)
    """The first of those left out. The log has them all."""
    warnings: list[str] = field(default_factory=list)
    """The first of the PDFs that were refused or lack text, and of the rows that match no document."""
    warning_count: int = 0
    found_values: list[str] = field(default_factory=list)
    """A line for each field."""

    def warn(self, warning: str) -> None:
        self.warning_count += 1
        if self.warning_count > _WARNINGS_TOLD:
            log.warning("%s", warning)
        if self.warning_count <= KEPT:
            self.warnings.append(warning)

    def lines(self) -> list[str]:
        headline = (
            f"Imported {counted(self.documents, 'document')} ({self.held_out:,} held-out), "
            f"{counted(self.reviews, 'review')} and {counted(self.spans, 'span')}."
        )
        untold = self.warning_count - _WARNINGS_TOLD
        lists = {"Read as": self.formats, "New labels": self.new_labels, "Annotators": self.annotators}
        return [
            headline,
            *(f"{title}: {', '.join(names)}." for title, names in lists.items() if names),
            *tallied(self.notes + Counter({"Records left out": self.left_out})),
            *self.found_values,
            *self.warnings[:_WARNINGS_TOLD],
            *([f"And {untold:,} more like these."] if untold > 0 else []),
        ]
