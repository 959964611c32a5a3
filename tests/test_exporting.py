import pytest

from spanloop.errors import ConflictError, InputError
from spanloop.labelling import add_label
from spanloop.store import labels
from tests.projects import exported, make_project, make_user, plain_texts, review, span, stored_documents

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
