"""Agreement for each pair and label, and each person's pace and agreement with the final labels."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import combinations

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from spanloop.concord import Concord, Labels, matches
from spanloop.evaluation import OUTCOMES, Outcomes
from spanloop.reviews import Review, latest_verdicts
from spanloop.store import documents, labels, totals, users, workload
from spanloop.store.documents import Document
from spanloop.store.totals import Work
from spanloop.text import word_offsets
from spanloop.wording import counted

PAGE_DOCUMENTS = 1000
"""A request compares only the latest so many. The command compares all."""
NAMELESS = "(imported)"


class Match(BaseModel):
    f1: float | None = Field(description="Twice the shared spans over all spans. Null if there are none.")
    shared: int = Field(description="Spans that both marked, with the same offsets and label.")
    only_first: int
    only_second: int


class Figures(Match):
    kappa: float | None = Field(description="Cohen's, on words. Null if all fall in one category.")


class Pair(Figures):
    people: list[str]
    documents: int
    labels: dict[str, Figures]


class WithFinal(Match):
    """The person is first, and the final labels second."""

    documents: int


class Person(BaseModel):
    name: str
    reviewed: int
    flagged: int
    skipped: int
    seconds: float = Field(description="Active time on the documents that they reviewed, where it is known.")
    seconds_per_document: float | None
    with_final: WithFinal = Field(description="On settled documents that someone else also read.")


class Report(BaseModel):
    documents: int = Field(description="Those that at least two people read on their own.")
    unsettled: int = Field(description="Of those, the disputed or flagged. `with_final` leaves them out.")
    older: int = Field(description="Documents with several reviews that were not looked at.")
    f1: float | None = Field(description="Over the spans of all pairs.")
    labels: dict[str, float | None] = Field(description="The same for each label.")
    pairs: list[Pair]
    people: list[Person]


def report(
    connection: Connection,
    project_id: int,
    most: int | None = None,
    on_progress: Callable[[float, str], None] = lambda fraction, message: None,
) -> Report:
    label_set = labels.load(connection, project_id)
    names = users.names(connection) | {None: NAMELESS}
    work_by_person = totals.work_by_person(connection, project_id)
    candidates = workload.reviewed_by_several(connection, project_id) if work_by_person else []
    ids = candidates[:most]
    tally = _Tally()
    for number, document in enumerate(documents.by_ids(connection, label_set, ids)):
        on_progress(number / len(ids), counted(number, "document"))
        tally.add(document, names)
    pooled = sum((concord.outcomes for concord in tally.pairs.values()), Outcomes())
    return Report(
        documents=tally.documents,
        unsettled=tally.unsettled,
        older=len(candidates) - len(ids),
        f1=_match(pooled).f1,
        labels={name: _match(pooled, name).f1 for name in _used(pooled, list(label_set.ids))},
        pairs=[_pair(pair, tally.pairs[pair], list(label_set.ids)) for pair in sorted(tally.pairs)],
        people=sorted(
            (
                _person(names[user_id], work, tally.with_final[user_id])
                for user_id, work in work_by_person.items()
            ),
            key=lambda person: person.name,
        ),
    )


def own_readings(reviews: Sequence[Review]) -> dict[int | None, Review]:
    """Each person's last word before any ruling on its labels, which they could have copied."""
    ruled = Labels()
    own = []
    for review in reviews:
        if review.status == "done" and review.ruling:
            ruled |= review.covered or Labels()
        elif review.status == "done" and ruled.isdisjoint(review.covered or ()):
            own.append(review)
    return {author: review for author, review in latest_verdicts(own).items() if review.covered}


class _Tally:
    def __init__(self) -> None:
        self.documents = self.unsettled = 0
        self.pairs: dict[tuple[str, str], Concord] = defaultdict(Concord)
        self.with_final: dict[int | None, list[Outcomes]] = defaultdict(list)

    def add(self, document: Document, names: dict[int | None, str]) -> None:
        final = document.final
        if final.state == "waiting":  # even a figure would tell something of a colleague's answer
            return
        readings = sorted(own_readings(document.reviews).values(), key=lambda each: names[each.author])
        pairs = [
            (first, second, covered)
            for first, second in combinations(readings, 2)
            if (covered := (first.covered or Labels()) & (second.covered or Labels()))
        ]
        words = word_offsets(document.text) if pairs else []
        for first, second, covered in pairs:
            self.pairs[names[first.author], names[second.author]].add(
                words, first.spans, second.spans, covered
            )
        self.documents += bool(pairs)
        self.unsettled += bool(pairs) and final.state != "done"
        for own in readings if final.state == "done" else ():
            # Where nobody else looked, the final labels are the person's own, and would flatter them.
            others = (each.covered or () for each in document.reviews if each.author != own.author)
            if covered := Labels().union(*others) & (own.covered or Labels()):
                self.with_final[own.author].append(matches(own.spans, final.known.spans, covered))


def _match(outcomes: Outcomes, label: str | None = None) -> Match:
    shared, only_second, only_first = (
        sum(count for (name, kind), count in outcomes.items() if kind == outcome and label in (None, name))
        for outcome in OUTCOMES
    )
    spans = 2 * shared + only_first + only_second
    f1 = 2 * shared / spans if spans else None
    return Match(f1=f1, shared=shared, only_first=only_first, only_second=only_second)


def _used(outcomes: Outcomes, names: list[str]) -> list[str]:
    used = {name for name, _ in outcomes}
    return [name for name in names if name in used]


def _pair(people: tuple[str, str], concord: Concord, names: list[str]) -> Pair:
    def figures(label: str | None) -> Figures:
        return Figures(**dict(_match(concord.outcomes, label)), kappa=concord.kappa(label))

    by_label = {name: figures(name) for name in _used(concord.outcomes, names)}
    return Pair(**dict(figures(None)), people=list(people), documents=concord.documents, labels=by_label)


def _person(name: str, work: Work, judged: list[Outcomes]) -> Person:
    return Person(
        name=name,
        reviewed=work.reviewed,
        flagged=work.flagged,
        skipped=work.skipped,
        seconds=work.milliseconds / 1000,
        seconds_per_document=work.milliseconds / 1000 / work.timed if work.timed else None,
        with_final=WithFinal(**dict(_match(sum(judged, Outcomes()))), documents=len(judged)),
    )
