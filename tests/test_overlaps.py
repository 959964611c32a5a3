from hypothesis import given
from hypothesis import strategies as st

from spanloop.overlaps import apart_from
from spanloop.spans import Span, overlap

lengths = st.integers(1, 3) | st.integers(1, 40)
spans = st.lists(
    st.builds(lambda start, length: Span(start, start + length, "A"), st.integers(0, 60), lengths)
)


@given(spans, spans)
def test_spans_apart_are_those_that_a_look_at_every_pair_finds(given, others):
    assert apart_from(given, others) == [
        span for span in given if not any(overlap(span, each) for each in others)
    ]
