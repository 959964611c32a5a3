from dataclasses import replace

import pytest

from spanloop.errors import ConflictError, InputError
from spanloop.labelling import add_label
from spanloop.store import labels, projects, users
from tests.projects import (
    add_records,
    exported,
    make_project,
    make_user,
    plain_texts,
    reloaded,
    review,
    span,
    stored_documents,
)

ADA, OSLO = span(0, 3, "PER"), span(12, 16, "LOC")
TEXTS = plain_texts(4)


def label(site, project, name, absent):
    with site.database.write() as connection:
        add_label(connection, project.id, name, absent)


def test_only_complete_documents_have_spans(site):
    suggested = {"text": TEXTS[3], "spans": [ADA], "source": "model"}
    project = make_project(site, [*TEXTS[:3], suggested])
    done, disputed, flagged, _ = (document.id for document in stored_documents(site, project))
    first, second = make_user(site), make_user(site)
    review(site, project, first, done, [ADA, OSLO])
    review(site, project, first, disputed, [ADA, OSLO])
    review(site, project, second, disputed, [ADA])
    review(site, project, first, flagged, [ADA], status="flagged")

    assert [record["text"] for record in exported(site, project)] == TEXTS[:1]
    assert [record["spans"] for record in exported(site, project, ["PER"])] == [[ADA], [ADA]]
    everything = exported(site, project, everything=True)
    assert [sorted(record.keys() & {"spans", "partial"}) for record in everything] == [
        ["spans"],
        ["partial"],
        ["partial"],
        [],
    ]
    assert (everything[1]["partial"]["spans"], everything[1]["partial"]["disputed"]) == ([ADA], [OSLO])


def test_a_later_label_stops_the_export_until_someone_says_what_it_means(site):
    project = make_project(site, [{"text": text, "spans": [ADA]} for text in TEXTS])
    with pytest.raises(InputError, match="--absent"):
        label(site, project, "ORG", None)
    label(site, project, "ORG", False)
    with pytest.raises(ConflictError, match=r"(?s)4 reviewed documents.*ORG.*--labels PER,LOC"):
        exported(site, project)
    assert len(exported(site, project, ["PER", "LOC"])) == 4
    assert all("spans" not in record for record in exported(site, project, everything=True))
    label(site, project, "ORG", True)
    assert len(exported(site, project)) == 4


def test_a_tab_that_never_showed_a_new_label_does_not_vouch_for_it(site):
    project = make_project(site, TEXTS[:1])
    label(site, project, "ORG", None)
    review(
        site, project, make_user(site), stored_documents(site, project)[0].id, [ADA], coverage=["PER", "LOC"]
    )
    with pytest.raises(ConflictError, match="ORG"):
        exported(site, project)


def test_a_renamed_label_is_renamed_in_old_reviews(site):
    project = make_project(site, [{"text": TEXTS[0], "spans": [ADA]}])
    with site.database.write() as connection:
        labels.rename(connection, project.id, "PER", "Person")
    assert exported(site, project)[0]["spans"] == [span(0, 3, "Person")]


def test_everything_comes_back_as_an_equal_project(site):
    long_text = "Ada went to Oslo. It rained there. She left."
    project = make_project(
        site, [{"id": 7, "text": TEXTS[0], "meta": {"k": [1]}, "fields": {"a": None}}, *TEXTS[1:]]
    )
    add_records(site, project, [{"text": TEXTS[3], "spans": [ADA | {"confidence": 0.5}], "source": "model"}])
    add_records(site, project, [{"text": "Ada is ours.", "spans": [ADA | {"mood": "glad"}]}], held_out=True)
    add_records(site, project, [{"text": long_text, "spans": [ADA]}], split="sentences")
    ruled, disputed, flagged, *_ = (document.id for document in stored_documents(site, project))
    first, second = make_user(site), make_user(site, "reviewer")
    review(site, project, first, ruled, [ADA | {"origin": "model"}], rejected=[OSLO])
    review(site, project, second, ruled, [OSLO], ruling=True)
    review(site, project, first, disputed, [ADA])
    review(site, project, second, disputed)
    review(site, project, second, flagged, status="skipped")
    review(site, project, first, flagged, [ADA], status="flagged", comment="Odd.")
    label(site, project, "UNUSED", False)
    with site.database.write() as connection:
        projects.change(connection, project.id, guidelines="Names only.")

    everything = exported(site, project, everything=True)
    copy = make_project(site, everything, labels=())
    assert exported(site, copy, everything=True) == everything
    assert reloaded(site, copy).guidelines == "Names only."
    for original, copied in zip(stored_documents(site, project), stored_documents(site, copy), strict=True):
        assert replace(copied, id=original.id, import_id=original.import_id) == original

    review(site, project, first, disputed, [OSLO])
    assert add_records(site, project, everything).reviews == 0  # an old file undoes nothing


def test_spans_edited_in_a_full_export_overrule_its_history(site):
    project = make_project(site, TEXTS[:1])
    review(site, project, make_user(site), stored_documents(site, project)[0].id, [ADA])
    edited = [exported(site, project, everything=True)[0] | {"spans": [OSLO]}]
    add_records(site, project, edited)
    for each in (project, make_project(site, edited)):
        assert exported(site, each)[0]["spans"] == [OSLO]


def test_several_annotators_stay_several(site):
    records = [
        {"id": 1, "text": TEXTS[0], "spans": spans, "meta": {}, "annotator": name}
        for name, spans in (("a", [ADA]), ("b", []))
    ]
    project = make_project(site, records)
    assert exported(site, project) == []
    assert exported(site, project, per_annotator=True) == records
    assert exported(site, project, annotator="B") == records[1:]
    with pytest.raises(InputError, match="so that they stay apart"):
        make_project(site, records, annotator="c")
    with site.database.read() as connection:
        assert [user.name for user in users.listing(connection)] == ["a", "b"]


def test_spans_can_come_in_under_a_name_or_as_suggestions(site):
    records = [{"text": TEXTS[0], "spans": [ADA]}]
    assert (
        exported(site, make_project(site, records, annotator="a"), per_annotator=True)[0]["annotator"] == "a"
    )
    (record,) = exported(site, make_project(site, records, spans_as="suggestions"), everything=True)
    assert ("spans" in record, record["spanloop"]["suggestions"]) == (False, [[0, 3, "PER", None]])


def test_the_split_is_stable_and_held_out_documents_are_its_test_part(site):
    records = [{"id": number, "text": f"note {number}", "spans": []} for number in range(600)]
    small, large = make_project(site, records[:300]), make_project(site, records)
    parts = {
        name: {record["id"] for record in exported(site, large, split=name)}
        for name in ("train", "dev", "test")
    }
    assert sorted(number for part in parts.values() for number in part) == list(range(600))
    assert parts["test"] == {document.key for document in stored_documents(site, large) if document.held_out}
    assert 35 < len(parts["dev"]) < 85
    assert {record["id"] for record in exported(site, small, split="dev")} == parts["dev"] & set(range(300))


def test_filters(site):
    records = [
        {"id": 1, "text": "Ada went to Oslo", "spans": [ADA], "meta": {"year": 2020}},
        {"id": 2, "text": "Bob went to Oslo", "spans": [OSLO], "meta": {"year": "a=b"}},
    ]
    project = make_project(site, records)
    for options, kept in (
        ({"has_label": "LOC"}, 2),
        ({"search": "ADA"}, 1),
        ({"meta": ["year=2020"]}, 1),
        ({"meta": ["year=a=b"]}, 2),
    ):
        assert [record["id"] for record in exported(site, project, **options)] == [kept]
