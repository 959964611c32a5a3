"""Generators of awkward texts and spans, shared by every property test."""

from hypothesis import strategies as st

from spanloop.spans import Span

LABELS = ["PER", "LOC", "名前"]
PIECES = [
    *["Ada", "lovelace", "IBM", "42", "3.5", "e\u0301", "naïve", "İß", "-", "'s", "<b>", '"', "\\", "%_"],
    *[" ", " ", " ", "  ", "\n", "\r\n", "\t", "\u00a0", "\u2028", "\x85", "\u200b", "\x00", "\uffff"],
    *["😀", "👩‍👩‍👧", "🇯🇵", "北京", "ภาษาไทย", "שלום", "مرحبا"],
]

texts = (
    st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), min_size=1, max_size=25)
    .map("".join)
    .filter(str.strip)
)


@st.composite
def texts_with_spans(draw):
    """A text and distinct spans in order, which may overlap but have no whitespace at an edge."""
    text = draw(texts)
    inked = st.sampled_from([index for index, character in enumerate(text) if not character.isspace()])
    drawn = draw(st.lists(st.tuples(inked, inked, st.sampled_from(LABELS)), max_size=5))
    return text, sorted({Span(min(a, b), max(a, b) + 1, label) for a, b, label in drawn})
