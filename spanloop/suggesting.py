"""What to show on a document, out of what the model, sources and phrase memory propose."""

from collections.abc import Iterable, Sequence

from spanloop.memory import Decision
from spanloop.overlaps import ByPlace
from spanloop.spans import Span, Suggestion
from spanloop.store.predictions import Stored

_UNSTATED_CONFIDENCE = 0.5


def combine(
    stored: Sequence[Stored], remembered: Iterable[tuple[Span, Decision]] = (), trained_version: int = -1
) -> tuple[list[Suggestion], list[Suggestion]]:
    """Suggestions in text order, and alternatives likeliest first.

    Where sources overlap, the more trusted one is shown and the other becomes an alternative. A phrase
    decided since the model was trained comes first, unless it is just a piece of a longer suggestion. One
    that the model has already learnt from is only an alternative, since the model also sees the context.
    """
    proposed = [span for source in stored for span in source.suggestions]
    proposed.sort(key=lambda span: -(_UNSTATED_CONFIDENCE if span.confidence is None else span.confidence))
    by_place = ByPlace(proposed)
    fresh: list[Suggestion] = []
    learnt: list[Suggestion] = []
    for span, decision in remembered:
        suggestion = Suggestion(*span, None, "memory")
        rivals = by_place.overlapping(suggestion)
        if any(rival.span == span for rival in rivals):
            continue
        is_piece = any(rival.end - rival.start > span.end - span.start for rival in rivals)
        (fresh if decision.data_version > trained_version and not is_piece else learnt).append(suggestion)

    shown = ByPlace[Suggestion]()
    displaced = []
    for suggestion in [*fresh, *proposed]:
        if any(rival.source != suggestion.source for rival in shown.overlapping(suggestion)):
            displaced.append(suggestion)
        else:
            shown.add(suggestion)

    alternatives: dict[Span, Suggestion] = {}
    whole_phrases = [phrase for phrase in learnt if not shown.overlapping(phrase)]
    for suggestion in [
        *displaced,
        *(span for source in stored for span in source.alternatives),
        *whole_phrases,
    ]:
        alternatives.setdefault(suggestion.span, suggestion)
    for suggestion in shown.spans:
        alternatives.pop(suggestion.span, None)
    return shown.spans, list(alternatives.values())
