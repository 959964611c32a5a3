"""What an import did, and what it left out."""

from collections import Counter
from dataclasses import dataclass, field

from spanloop.formats.records import Problem
from spanloop.wording import counted, tallied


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

    def lines(self) -> list[str]:
        headline = (
            f"Imported {counted(self.documents, 'document')} ({self.held_out:,} held-out), "
            f"{counted(self.reviews, 'review')} and {counted(self.spans, 'span')}."
        )
        lists = {"Read as": self.formats, "New labels": self.new_labels, "Annotators": self.annotators}
        return [
            headline,
            *(f"{title}: {', '.join(names)}." for title, names in lists.items() if names),
            *tallied(self.notes + Counter({"Records left out": self.left_out})),
        ]
