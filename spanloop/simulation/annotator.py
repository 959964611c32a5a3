"""A person at the annotation screen who knows the right spans, and takes the time that `costs` sets."""

import random
from collections.abc import Collection, Mapping

from spanloop.handout import View, next_document
from spanloop.proposals import Proposal
from spanloop.simulation.costs import Effort, effort
from spanloop.site import Site
from spanloop.spans import Span
from spanloop.store import projects
from spanloop.store.users import User
from spanloop.submitting import Submission, SubmittedSpan, submit


class Annotator:
    def __init__(
        self, site: Site, project_id: int, user: User, right: Mapping[str, Collection[Span]], seed: int
    ) -> None:
        """`right` gives the spans for each text."""
        self._site, self._project_id, self._user, self._right = site, project_id, user, right
        self._chance = random.Random(seed)
        self.seconds = 0.0
        """When the last review was saved."""
        self.documents = self.edits = 0
        self.shown: list[tuple[float, bool]] = []
        """Each of the model's suggestions so far: its confidence, and whether it was right."""
        self._open = self._fetch()
        # Like the screen, it loads one document ahead, so that one's suggestions may be a model behind.
        self._ahead = self._fetch(self._open)

    @property
    def next_save(self) -> float | None:
        """When the open document will be done. None when there is no more."""
        return self.seconds + self._effort(self._open).seconds if self._open else None

    def save(self) -> None:
        if not (view := self._open):
            return
        right, spent = self._right[view.text], self._effort(view)
        wrong = [span for span in _spans(view.suggestions) if span not in right]
        spans, rejected = ([SubmittedSpan(**span._asdict()) for span in each] for each in (right, wrong))
        submission = Submission(
            document=view.document, spans=spans, rejected=rejected, model=view.model, seconds=spent.seconds
        )
        submit(self._site.database, self._project_id, self._user, submission)
        self.seconds += spent.seconds
        self.documents += 1
        self.edits += spent.edits
        self.shown += [
            (each.confidence or 0, span in right)
            for each, span in zip(view.suggestions, _spans(view.suggestions), strict=True)
            if each.source == "model"
        ]
        self._open, self._ahead = self._ahead, self._fetch(self._ahead)

    def _effort(self, view: View) -> Effort:
        return effort(view.text, self._right[view.text], _spans(view.suggestions), _spans(view.alternatives))

    def _fetch(self, held: View | None = None) -> View | None:
        with self._site.database.read() as connection:
            project = projects.by_id(connection, self._project_id)
        exclude = [held.document] if held else []
        return next_document(self._site.database, project, self._user, self._chance, exclude)


def _spans(proposals: list[Proposal]) -> list[Span]:
    return [Span(each.start, each.end, each.label) for each in proposals]
