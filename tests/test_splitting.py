import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spanloop.errors import InputError
from spanloop.spans import Span
from tests.projects import (
    add_records,
    exported,
    make_project,
    make_user,
    plain_texts,
    review,
    span,
    stored_documents,
)
from tests.strategies import texts_with_spans

TEXT = "  Dr. Ada met 😀 Bob. They left\nOslo!\r\n\r\n你好。Yahoo! Japan stayed.\n"


def pieces(site, project):
    return [document.text for document in stored_documents(site, project)]


def located(phrase, label):
    return span(TEXT.index(phrase), TEXT.index(phrase) + len(phrase), label)


@pytest.mark.parametrize(
    ("unit", "expected"),
    [
        ("sentences", ["Dr. Ada met 😀 Bob.", "They left\nOslo!", "你好。", "Yahoo! Japan stayed."]),
        ("paragraphs", ["Dr. Ada met 😀 Bob. They left\nOslo!", "你好。Yahoo! Japan stayed."]),
    ],
)
def test_where_a_text_is_cut(site, unit, expected):
    project = make_project(site, [{"text": TEXT, "spans": [located("Yahoo! Japan", "ORG")]}], split=unit)
    assert pieces(site, project) == expected


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(texts_with_spans(), st.sampled_from([". A", "!\n\n", "\r\n \r\n", " "])),
        min_size=1,
        max_size=4,
    ),
    st.sampled_from(["sentences", "paragraphs"]),
)
def test_joining_gives_back_the_very_text_and_offsets(site, parts, unit):
    text, spans = "", []
    for (part, own), gap in parts:
        spans += [Span(start + len(text), end + len(text), label) for start, end, label in own]
        text += part + gap
    record = {"id": 5, "text": text, "spans": [each._asdict() for each in spans], "meta": {"k": 1}}
    project = make_project(site, [record], split=unit)
    assert exported(site, project, join=True) == [record]
    assert add_records(site, project, [record]).documents == 0


def test_a_joined_document_is_complete_only_when_every_piece_is(site):
    project, user = make_project(site, [{"id": "a", "text": TEXT}], split="paragraphs"), make_user(site)
    first, second = stored_documents(site, project)
    review(site, project, user, second.id, [span(3, 8, "LOC")])
    assert exported(site, project, join=True) == []
    assert exported(site, project, join=True, everything=True)[0]["partial"]["spans"] == [
        located("Yahoo", "LOC")
    ]
    review(site, project, user, first.id)
    for options in ({}, {"per_annotator": True}):
        assert exported(site, project, join=True, **options)[0]["spans"] == [located("Yahoo", "LOC")]


def test_pieces_follow_their_source_into_the_held_out_set_and_the_split(site):
    records = [
        {"id": number, "text": f"First of {number}. Second of {number}.", "spans": []} for number in range(80)
    ]
    whole, split = make_project(site, records), make_project(site, records, split="sentences")
    for part in ("train", "dev", "test"):
        sources = [record["id"] for record in exported(site, whole, split=part)]
        assert sources
        assert [record["id"] for record in exported(site, split, split=part)] == [
            f"{source}#{number}" for source in sources for number in (1, 2)
        ]


def test_a_later_span_across_an_existing_cut_is_refused(site):
    project = make_project(site, [{"id": "a", "text": TEXT}], split="sentences")
    with pytest.raises(InputError, match="crosses a place where 'a' is already cut"):
        add_records(site, project, [{"id": "a", "text": TEXT, "spans": [located("Bob. They", "PER")]}])


def test_a_stray_quote_does_not_swallow_the_sentences_after_it(site):
    text = 'He has a 5" nail. ' + "Ada went to Oslo. (Bob stayed.) " * 50 + 'And a 6" one.'
    expected = ['He has a 5" nail.', *["Ada went to Oslo.", "(Bob stayed.)"] * 50, 'And a 6" one.']
    assert pieces(site, make_project(site, [text], split="sentences")) == expected


def test_cuts_respect_every_annotators_spans(site):
    marked = (("a", []), ("b", [located("Bob. They", "PER")]))
    records = [
        {"id": 1, "text": TEXT, "spans": spans, "meta": {}, "annotator": name} for name, spans in marked
    ]
    assert (
        exported(site, make_project(site, records, split="sentences"), join=True, per_annotator=True)
        == records
    )


def test_a_split_id_with_another_text_changes_nothing(site):
    project = make_project(site, [{"id": "a", "text": TEXT}], split="sentences")
    report = add_records(site, project, [{"id": "a", "text": TEXT.lower(), "spans": []}], skip_bad=True)
    assert (report.reviews, [problem.cause[:26] for problem in report.problems]) == (
        0,
        ["the id 'a' already belongs"],
    )


def test_a_held_out_text_is_recognised_whole_even_when_it_is_split(site):
    first, second = plain_texts(2, pattern="It is day {} now. Thank you.")
    project = make_project(site, [{"id": "test", "text": first}], held_out=True)
    add_records(
        site, project, [{"id": "twin", "text": first}, {"id": "train", "text": second}], split="sentences"
    )
    assert [each.key for each in stored_documents(site, project) if not each.held_out] == [
        "train#1",
        "train#2",
    ]
