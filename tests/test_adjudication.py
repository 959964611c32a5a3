import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanloop import adjudication
from spanloop.adjudication import Settlement
from spanloop.disputes import dispute_in
from spanloop.errors import ConflictError, InputError
from spanloop.labelling import add_label
from spanloop.reviews import Detail, Review, final_labels
from spanloop.spans import Span
from spanloop.store import attention, attributes
from tests.projects import ask, exported, make_project, make_user, plain_texts, review, span, stored_documents

ADA, OSLO, TO_OSLO = span(0, 3, "PER"), span(12, 16, "LOC"), span(9, 16, "LOC")


class Team:
    def __init__(self, site):
        self.site, self.project = site, make_project(site, plain_texts(1))
        self.people, self.reviewer = [make_user(site), make_user(site)], make_user(site, "reviewer")
        self.document = stored_documents(site, self.project)[0].id

    def review(self, person, *spans, **more):
        review(self.site, self.project, self.people[person], self.document, spans, **more)

    @property
    def case(self):
        return ask(self.site, adjudication.case, self.project.id, self.document)

    @property
    def queued(self):
        return ask(self.site, attention.queued, self.project.id, 0, 10) == [self.document]

    def settle(self, *choices, revision=None):
        settlement = Settlement(base_revision=revision or self.case.revision, choices=choices)
        adjudication.settle(self.site.database, self.project.id, self.reviewer, self.document, settlement)


@pytest.fixture
def team(site):
    return Team(site)


def test_a_dispute_is_unknown_until_a_choice_settles_it(site, team):
    team.review(0, ADA, OSLO)
    team.review(1, ADA, TO_OSLO, comment="With the preposition?")
    ask(site, add_label, team.project.id, "DATE", False)
    (difference,) = team.case.model_dump()["differences"]
    first, second = ([each.name] for each in team.people)
    assert difference["answers"] == [
        {"by": first, "spans": [OSLO]},
        {"by": second, "spans": [TO_OSLO]},
        {"by": [], "spans": []},
    ]
    assert (team.queued, exported(site, team.project, ["PER", "LOC"])) == (True, [])
    for choices in ([], [3], [0, 0]):
        with pytest.raises(InputError, match="1 difference"):
            team.settle(*choices)
    with pytest.raises(ConflictError, match="since you opened"):
        team.settle(0, revision=1)
    team.settle(1)
    assert (team.queued, exported(site, team.project, ["PER", "LOC"])[0]["spans"]) == (False, [ADA, TO_OSLO])
    assert "DATE" not in stored_documents(site, team.project)[0].final.known.covered


def test_a_value_can_be_the_only_difference(site, team):
    ask(site, attributes.save, team.project.id, "mood", ["glad", "sad"])
    team.review(0, ADA | {"mood": "glad"})
    team.review(1, ADA | {"mood": "sad"})
    assert exported(site, team.project) == []
    team.settle(0)
    assert exported(site, team.project)[0]["spans"] == [ADA | {"mood": "glad"}]


def test_a_flag_needs_someone_to_have_finished_and_its_spans_are_an_answer(site, team):
    team.review(0, TO_OSLO, status="flagged", comment="Unsure")
    assert (team.queued, team.case.needs_reading, team.case.remarks[0].text) == (True, True, "Unsure")
    with pytest.raises(ConflictError, match="Nobody has finished"):
        team.settle()
    team.review(1, ADA, OSLO)
    team.settle(1)
    assert (team.queued, exported(site, team.project)[0]["spans"]) == (False, [ADA, TO_OSLO])


def test_a_comment_is_queued_until_it_is_read_and_reading_it_rules_nothing(site, team):
    team.review(0, status="skipped", comment="Not English?")
    assert team.queued
    team.settle()
    assert (team.queued, team.case.state) == (False, "unlabelled")
    team.review(1, ADA, comment="It is")
    assert (team.queued, ask(site, attention.count_commented, team.project.id)) == (True, 1)


_SPANS = st.builds(
    lambda start, size, label: Span(start, start + size, label),
    st.integers(0, 9),
    st.integers(1, 3),
    st.sampled_from("AB"),
)


@given(st.lists(st.sets(_SPANS, max_size=5), min_size=2, max_size=4))
def test_siding_with_one_person_everywhere_gives_their_review(marked):
    reviews = [
        Review(n, dict.fromkeys(spans, Detail("drawn")), frozenset("AB")) for n, spans in enumerate(marked)
    ]
    dispute = dispute_in(reviews, {})
    assert bool(dispute.differences) == (final_labels(reviews).state == "disputed")
    for author, own in enumerate(marked):
        choices = [
            [author in each.authors for each in place.answers].index(True) for place in dispute.differences
        ]
        spans, rejected = dispute.outcome(choices)
        assert (spans.keys(), rejected) == (own, set().union(*marked) - own)
