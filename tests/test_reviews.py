from hypothesis import given
from hypothesis import strategies as st

from spanloop.reviews import Detail, Review, final_labels
from spanloop.spans import Known, Span

ADA, OSLO = Span(0, 3, "PER"), Span(12, 16, "LOC")
BOTH = frozenset(["PER", "LOC"])


def by(author, *spans, covered=BOTH, **more):
    return Review(author, dict.fromkeys(spans, Detail("drawn")), covered, **more)


def test_a_persons_latest_review_replaces_their_earlier_one():
    assert final_labels([by(1, ADA), by(1, OSLO)]).known == Known((OSLO,), BOTH)


def test_a_skip_takes_nothing_back():
    assert final_labels([by(1, ADA), by(1, status="skipped")]).known.spans == (ADA,)
    assert final_labels([by(1, status="skipped")]).state == "unlabelled"


def test_what_people_disagree_on_is_unknown():
    final = final_labels([by(1, ADA, OSLO), by(2, ADA)])
    assert (final.state, final.known.spans, final.known.disputed) == ("disputed", (ADA,), (OSLO,))
    assert final.complete_for(frozenset(["PER"]))
    assert not final.complete_for(BOTH)


def test_someone_who_did_not_look_for_a_label_does_not_dispute_it():
    final = final_labels([by(1, ADA, covered=frozenset(["PER"])), by(2, ADA, OSLO)])
    assert (final.state, final.known.spans) == ("done", (ADA, OSLO))


def test_a_single_confirmed_span_does_not_make_a_document_complete():
    final = final_labels([by(1, ADA, covered=None)])
    assert (final.state, final.known.spans) == ("partial", (ADA,))
    assert not final.complete_for(frozenset())


def test_a_ruling_stands_until_its_author_changes_it():
    reviews = [by(1, ADA), by(2, OSLO), by(3, ADA, OSLO, ruling=True), by(1)]
    assert final_labels(reviews).known.spans == (ADA, OSLO)
    assert final_labels([*reviews, by(3, OSLO)]).known.spans == (OSLO,)


def test_a_ruling_on_one_label_leaves_the_others_as_they_were():
    final = final_labels([by(1, ADA, OSLO), by(2), by(3, ADA, covered=frozenset(["PER"]), ruling=True)])
    assert (final.known.spans, final.known.disputed) == ((ADA,), (OSLO,))


def test_a_ruling_answers_an_earlier_flag_but_not_a_later_one():
    flag, ruling = by(1, status="flagged"), by(2, ADA, ruling=True)
    assert final_labels([flag, ruling]).state == "done"
    assert final_labels([ruling, flag]).state == "flagged"


@given(st.lists(st.sets(st.sampled_from([ADA, OSLO, Span(0, 3, "LOC")])), min_size=1, max_size=4))
def test_full_reviews_agree_on_their_intersection(choices):
    known = final_labels([by(author, *spans) for author, spans in enumerate(choices)]).known
    assert set(known.spans) == set.intersection(*choices)
    assert set(known.disputed) == set.union(*choices) - set.intersection(*choices)
