"""Giving one label to many search hits. It says nothing about the rest of their documents."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice

from sqlalchemy import Connection

from spanloop.curating.operation import QUICK_DOCUMENTS, OnProgress, Operation, Outcome, in_batches
from spanloop.errors import InputError
from spanloop.overlaps import ByPlace
from spanloop.queries import Phrase
from spanloop.reviews import Detail, Review
from spanloop.site import Site
from spanloop.spans import Span, fit_to_text
from spanloop.store import browsing, changes, documents, labels, projects
from spanloop.store.documents import Document
from spanloop.store.filters import Filter
from spanloop.store.labels import LabelSet
from spanloop.wording import counted, tallied

_LABELLED = "Hits that had the label already"
_IN_OTHER_SPAN = "Hits left alone, since they lie in or across another span"
_DECIDED = "Hits left alone, since people have decided about them (overrule to change these)"
_HELD_OUT = "Hits left alone in held-out documents, which must be read whole"
_NOT_OURS = "Hits left alone in documents that are flagged, or go to several people"


class LabelHits(Operation):
    user_id: int
    label: str
    wanted: Filter
    hits: list[tuple[int, int, int]] | None = None
    """Document, start and end of each. Without them, every hit of the search."""
    overrule: bool = False

    def is_quick(self, connection: Connection, project_id: int) -> bool:
        label_set = labels.load(connection, project_id)
        label_set.check([self.label])
        if self.hits is None and not self.wanted.search:
            raise InputError("Search for some text first. Its hits are what gets the label.")
        if self.hits == []:
            raise InputError("No hit is chosen. Choose at least one.")
        self._check_hits(connection, label_set)
        return (
            len(list(islice(self._document_ids(connection, label_set), QUICK_DOCUMENTS + 1)))
            <= QUICK_DOCUMENTS
        )

    def perform(self, site: Site, project_id: int, on_progress: OnProgress) -> Outcome:
        on_progress(None, "searching")
        with site.database.read() as connection:
            ids = sorted(self._document_ids(connection, labels.load(connection, project_id)))
        phrase, chosen = Phrase(self.wanted.search) if self.hits is None else None, self._places()
        notes: Counter[str] = Counter()
        change_id, summary, spans, reviewed = None, "Nothing was labelled.", 0, 0
        for batch in in_batches(ids, on_progress):
            with site.database.write() as connection:
                projects.lock(connection, project_id)
                if change_id and changes.by_id(connection, project_id, change_id).undone_at:
                    return Outcome(message="The labelling was undone before it had ended.")
                label_set = labels.load(connection, project_id)
                label_set.check([self.label])
                given = []
                for document in documents.by_ids(connection, label_set, batch):
                    places = phrase.hits(document.text) if phrase else chosen[document.id]
                    if review := self._review(document, places, notes):
                        given.append((document, review))
                if given:
                    spans, reviewed = spans + sum(len(each.spans) for _, each in given), reviewed + len(given)
                    summary = self._summary(spans, reviewed)
                    change_id = change_id or changes.begin(connection, project_id, self.user_id, "label", "")
                    changes.amend(connection, change_id, summary=summary)
                    changes.add_reviews(connection, label_set, change_id, given)
        return Outcome(message="\n".join([summary, *tallied(notes)]), change=change_id)

    def _places(self) -> dict[int, list[tuple[int, int]]]:
        places = defaultdict(list)
        for document_id, start, end in self.hits or ():
            places[document_id].append((start, end))
        return places

    def _check_hits(self, connection: Connection, label_set: LabelSet) -> None:
        places = self._places()
        for document in documents.by_ids(connection, label_set, list(places)):
            for start, end in places.pop(document.id):
                try:
                    fit_to_text(Span(start, end, self.label), document.text)
                except InputError as error:
                    raise InputError(f"Document {document.id}: {error}") from None
        if places:
            raise InputError(f"The project has no document {min(places)}.")

    def _document_ids(self, connection: Connection, label_set: LabelSet) -> Iterable[int]:
        if self.hits is None:
            return browsing.matching(connection, label_set, self.user_id, self.wanted)
        return self._places()

    def _review(
        self, document: Document, places: Iterable[tuple[int, int]], notes: Counter[str]
    ) -> Review | None:
        final = document.final
        hits = sorted({fit_to_text(Span(start, end, self.label), document.text) for start, end in places})
        if document.held_out or document.is_blind or final.state == "flagged":
            notes[_HELD_OUT if document.held_out else _NOT_OURS] += len(hits)
            return None
        marked, rejected = ByPlace([*final.known.spans, *final.known.disputed]), set(final.known.rejected)
        spans: dict[Span, Detail] = {}
        replaced: list[Span] = []
        ruling, free_from = False, 0
        for hit in hits:
            there = marked.overlapping(hit)
            is_decided = bool(there) or hit in rejected or self.label in final.known.covered
            if hit in there and hit not in final.known.disputed:
                notes[_LABELLED] += 1
            elif hit.start < free_from or any(span.start < hit.start or hit.end < span.end for span in there):
                notes[_IN_OTHER_SPAN] += 1
            elif is_decided and not self.overrule:
                notes[_DECIDED] += 1
            else:
                kept = (final.details[span].attributes for span in there if span[:2] == hit[:2])
                spans[hit] = Detail("drawn", next(kept, None))
                replaced += [span for span in there if span != hit]
                ruling, free_from = ruling or is_decided, hit.end
        return Review(self.user_id, spans, None, rejected=tuple(replaced), ruling=ruling) if spans else None

    def _summary(self, spans: int, reviewed: int) -> str:
        phrase = f" of “{self.wanted.search}”" if self.wanted.search else ""
        return (
            f"Labelled {counted(spans, 'hit')}{phrase} as {self.label}, in {counted(reviewed, 'document')}."
        )
