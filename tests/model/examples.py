"""A small made-up corpus."""

from spanloop.spans import Example, Known, Span

LABELS = ("PER", "LOC")
_PEOPLE = ["Ada Lovelace", "Tom", "Grace Hopper", "Maria Silva", "Ken", "Alan Turing"]
_PLACES = ["Paris", "New York", "Lagos", "San Diego", "Oslo"]
_FRAMES = [
    "{} flew to {}.",
    "Last week {} left {} by train.",
    "We met {} in {}",
    "Does {} still live near {}?",
]


def trip(frame, person, place):
    text = frame.format(person, place)
    phrases = zip((person, place), LABELS, strict=True)
    spans = tuple(
        Span(text.index(phrase), text.index(phrase) + len(phrase), label) for phrase, label in phrases
    )
    return Example(text, Known(spans, frozenset(LABELS)))


def trips(count=12):
    return [
        trip(*(part[index % len(part)] for part in (_FRAMES, _PEOPLE, _PLACES))) for index in range(count)
    ]


def joined(examples):
    """One long example."""
    text, spans = "", []
    for example in examples:
        spans += [
            Span(start + len(text), end + len(text), label) for start, end, label in example.known.spans
        ]
        text += example.text + " "
    return Example(text, Known(tuple(spans), frozenset(LABELS)))
