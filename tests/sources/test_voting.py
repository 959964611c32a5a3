from hypothesis import given
from hypothesis import strategies as st

from spanloop.sources.voting import Opinion, Tally, Trust, consensus, dissent, proposals
from spanloop.sources.weak import label_weights
from spanloop.spans import Example, Known, Span, Suggestion, overlap

ADA, OSLO, ADA_AS_PLACE = Span(0, 3, "PER"), Span(12, 16, "LOC"), Span(0, 3, "LOC")
GOOD, POOR = Tally(right=95, spurious=5, missed=5), Tally(right=1, spurious=60, missed=20)


def opinion(name, spans, knows=("PER", "LOC"), tally=None, is_rule=False):
    trust = dict.fromkeys(knows, Trust.of(tally or Tally(), is_rule=is_rule))
    return Opinion(0, [Suggestion(*span, None, "teacher", name) for span in spans], trust)


def test_a_source_says_nothing_about_labels_that_it_does_not_know():
    places, people = opinion("a", [OSLO], ["LOC"]), opinion("b", [ADA], ["PER"])
    assert consensus([places]) == Known((OSLO,), frozenset(["LOC"]))
    assert consensus([places, people]) == Known((ADA, OSLO), frozenset(["LOC", "PER"]))
    assert dissent([places, people]) == 0


def test_an_even_conflict_is_left_open_and_counts_as_disagreement():
    opinions = [opinion("a", [ADA, OSLO]), opinion("b", [ADA_AS_PLACE, OSLO])]
    known = consensus(opinions)
    assert (known.spans, set(known.disputed)) == ((OSLO,), {ADA, ADA_AS_PLACE})
    shown, alternatives = proposals(opinions, None)
    assert [(span.span[:2], span.by) for span in shown][1:] == [(OSLO[:2], "a, b")]
    assert {shown[0].span, alternatives[0].span} == {ADA, ADA_AS_PLACE}
    silent_rule = [opinions[0], opinion("list", [OSLO], is_rule=True)]
    assert consensus(silent_rule).spans == (ADA, OSLO)
    assert dissent(opinions) > dissent(silent_rule) > 0


def test_a_source_that_reviews_have_shown_to_be_poor_has_no_say():
    good, poor = opinion("good", [ADA], tally=GOOD), opinion("poor", [ADA_AS_PLACE, OSLO], tally=POOR)
    assert consensus([poor]) == Known()
    assert proposals([poor], None) == ([], [])
    assert consensus([good, poor]).spans == (ADA,)


def test_the_silence_of_a_rule_that_misses_most_teaches_nothing():
    assert consensus([opinion("a", [OSLO], tally=Tally(right=10, missed=90))]) == Known((OSLO,))


def test_beside_a_model_a_source_is_shown_only_while_its_additions_prove_right():
    def added(right, spurious):
        source = opinion("a", [ADA, OSLO], tally=GOOD._replace(added_right=right, added_spurious=spurious))
        return [[span.span for span in spans] for spans in proposals([source], {ADA})]

    assert [added(8, 2), added(2, 8), added(0, 30)] == [[[OSLO], []], [[], [OSLO]], [[], []]]


_spans = st.lists(
    st.builds(lambda at, label: Span(at, at + 2, label), st.integers(0, 9), st.sampled_from("AB"))
)


@given(st.lists(st.tuples(_spans, st.sampled_from([Tally(), GOOD, POOR])), max_size=3))
def test_sources_without_nested_spans_never_teach_or_show_overlapping_ones(said):
    opinions = [
        opinion("a", {span.start: span for span in spans if span.start % 2 == turn % 2}.values(), "AB", tally)
        for turn, (spans, tally) in enumerate(said)
    ]
    for spans in (consensus(opinions).spans, proposals(opinions, None)[0]):
        assert not any(overlap(one, other) for one in spans for other in spans if one != other)
    assert 0 <= dissent(opinions) < 1


def test_a_label_fades_with_its_own_reviews():
    def weights(count):
        return label_weights(["LOC", "NEW"], [Example("", Known((), frozenset(["LOC"])))] * count)

    assert 1 > weights(0)["LOC"] > weights(20)["LOC"] > weights(100)["LOC"] > 0
    assert weights(2000) == {"NEW": weights(0)["NEW"]}
