"""Known values as constraints for training."""

from dataclasses import replace

from spanloop.fields.cues import Cues
from spanloop.fields.finding import Finder
from spanloop.fields.values import Field, Mention, Value
from spanloop.spans import Known, Span

_TELLING_SHARE = 0.1
"""A mention is required if the cues give it this share of what they give the value's best one."""
_TEMPTING_CHANCE = 0.01
_MOST_REJECTED = 4


def mark(known: Known, field: Field, finder: Finder, values: tuple[Value, ...], cues: Cues) -> Known:
    """What is known of the text once the field's values are. They overrule what reviews say of its label.

    A value often stands there for other reasons too: a price that equals the total, a state in an address.
    So only its telling mentions are required, and the others are permitted.
    """

    def span(mention: Mention) -> Span:
        return Span(mention.start, mention.end, field.name)

    chance = {span(mention): each for mention, each in cues.weigh(field, finder, values).items()}
    places = [[span(mention) for mention in finder.find(field, value)] for value in values]
    found = {place for own in places for place in own}
    telling: set[Span] = set()
    for own in filter(None, places):
        best = max(chance.get(place, 0) for place in own)
        drawn = [place for place in own if place in known.spans]
        telling.update(drawn or (place for place in own if chance.get(place, 0) >= _TELLING_SHARE * best))
    # A value that was not found may stand anywhere in another form, so nothing is ruled out then.
    closed = all(places)
    # Closing the label rules these out already. Naming them keeps their passages when a long text is thinned.
    rivals = sorted(chance.keys() - found, key=lambda place: (-chance[place], place)) if closed else []
    tempting = [place for place in rivals[:_MOST_REJECTED] if chance[place] >= _TEMPTING_CHANCE]

    def others(spans: tuple[Span, ...]) -> list[Span]:
        return [each for each in spans if each.label != field.name or not (closed or each in found)]

    return replace(
        known,
        spans=tuple(sorted([*others(known.spans), *telling])),
        covered=known.covered | {field.name} if closed else known.covered - {field.name},
        rejected=tuple(sorted([*others(known.rejected), *tempting])),
        disputed=tuple(sorted([*others(known.disputed), *found - telling])),
    )
