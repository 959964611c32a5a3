"""Putting the pieces of a split document back together."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from spanloop.reviews import Detail, FinalLabels, State
from spanloop.spans import Known, Span
from spanloop.store.documents import Document


def by_source(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """The pieces of a document are stored in a row. If some are missing, the others stand alone."""
    for _, group in groupby(documents, lambda each: (str(each.piece["of"]),) if each.piece else each.id):
        pieces = list(group)
        places = [piece.piece for piece in pieces if piece.piece]
        if places and [place["number"] for place in places] != list(range(1, places[0]["count"] + 1)):
            yield from ([piece] for piece in pieces)
        else:
            yield pieces


def whole(pieces: Sequence[Document]) -> Document:
    """The source, without reviews, since those belong to the pieces."""
    places = [(piece.piece, piece.text) for piece in pieces if piece.piece]
    text = "".join(place["before"] + text + place["after"] for place, text in places)
    return replace(pieces[0], key=places[0][0]["of"], text=text, piece=None, reviews=())


def joined_labels(pieces: Sequence[Document], finals: Sequence[FinalLabels]) -> FinalLabels:
    """The whole is covered for a label only if every piece is."""
    spans: list[Span] = []
    rejected: list[Span] = []
    disputed: list[Span] = []
    contested: list[Span] = []
    details: dict[Span, Detail] = {}
    offset = 0
    for piece, final in zip(pieces, finals, strict=True):
        place = piece.piece or {}
        offset += len(place["before"])
        known = final.known
        moved = {
            span: Span(span.start + offset, span.end + offset, span.label)
            for span in (*final.details, *known.rejected)
        }
        for joined, own in ((spans, known.spans), (rejected, known.rejected), (disputed, known.disputed)):
            joined += [moved[span] for span in own]
        contested += [moved[span] for span in final.contested]
        details |= {moved[span]: detail for span, detail in final.details.items()}
        offset += len(piece.text) + len(place["after"])
    covered = frozenset.intersection(*(final.known.covered for final in finals))
    return FinalLabels(
        _state({final.state for final in finals}),
        Known(tuple(spans), covered, tuple(rejected), tuple(disputed)),
        details,
        tuple(contested),
    )


def _state(states: set[State]) -> State:
    if len(states) == 1:
        return states.pop()
    return "disputed" if states == {"done", "disputed"} else "partial"
