import random

import pytest

from spanloop.errors import ConflictError, ForbiddenError, InputError, NotFoundError
from spanloop.handout import next_document
from tests.projects import exported, make_project, make_user, plain_texts, review, span, stored_documents

ADA, OSLO = span(0, 3, "PER"), span(12, 16, "LOC")


@pytest.fixture
def case(site):
    project = make_project(site, plain_texts(1))
    return site, project, make_user(site), stored_documents(site, project)[0].id


def test_a_repeat_with_the_same_key_is_harmless(case):
    assert review(*case, [ADA], key="a", base_revision=0) == 1
    assert review(*case, [OSLO], key="b", base_revision=1) == 2
    assert review(*case, [ADA], key="a", base_revision=0) == 1
    assert exported(*case[:2])[0]["spans"] == [OSLO]


def test_a_stale_tab_cannot_overwrite_newer_work(case):
    site, project, _, document = case
    review(*case, [ADA], base_revision=0)
    with pytest.raises(ConflictError, match="revision 1"):
        review(*case, [OSLO], base_revision=0)
    with pytest.raises(ConflictError, match="revision 1"):
        review(site, project, make_user(site, "reviewer"), document, ruling=True, base_revision=0)
    assert exported(site, project)[0]["spans"] == [ADA]


@pytest.mark.parametrize(
    ("body", "error", "cause"),
    [
        ({"spans": [span(0, 99, "PER")]}, InputError, "past the text"),
        ({"spans": [span(0, 3, "ORG")]}, InputError, "no label 'ORG'. Its labels are: PER, LOC"),
        ({"coverage": ["ORG"]}, InputError, "no label 'ORG'"),
        ({"ruling": True}, ForbiddenError, "reviewer"),
    ],
)
def test_a_bad_review_is_refused_and_stores_nothing(case, body, error, cause):
    with pytest.raises(error, match=cause):
        review(*case, **body)
    assert not stored_documents(*case[:2])[0].reviews


def test_a_document_of_another_project_is_not_found(case):
    site, _, user, document = case
    with pytest.raises(NotFoundError):
        review(site, make_project(site, ["other"]), user, document)


def test_a_key_cannot_hide_another_review(case):
    review(*case, [ADA], key="a")
    with pytest.raises(ConflictError, match="new key"):
        review(*case, [OSLO], key="a")


def test_a_review_replaces_an_earlier_one_only_as_far_as_it_looked(case):
    review(*case, [ADA])
    review(*case, [OSLO], coverage=[])
    assert exported(*case[:2])[0]["spans"] == [ADA, OSLO]
    review(*case, [], coverage=["PER"])
    assert exported(*case[:2])[0]["spans"] == [OSLO]


def test_a_document_that_is_only_partly_known_after_a_flag_is_queued_again(case):
    site, project, _, document = case
    review(*case, status="flagged")
    review(*case, [ADA], coverage=[])
    assert next_document(site.database, project, make_user(site), random.Random(0)).document == document


def test_two_spans_on_one_phrase_keep_their_own_attributes(site):
    spans = [OSLO | {"concept": "city"}, span(12, 16, "PER", concept="person")]
    project = make_project(site, [{"text": plain_texts(1)[0], "spans": spans}])
    review(site, project, make_user(site, "admin"), stored_documents(site, project)[0].id, spans, ruling=True)
    assert exported(site, project)[0]["spans"] == spans
