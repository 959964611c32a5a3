import pytest

from spanloop import sharing
from spanloop.curating import history
from spanloop.curating.withdrawing import SetAside
from spanloop.errors import ForbiddenError, NotFoundError
from spanloop.store import labels
from tests.curating.checking import ADA, OSLO, finals, ids_of, run
from tests.projects import ask, exported, make_project, make_user, plain_texts, review, span, stored_documents

PER, LOC = (0, 3, "PER"), (12, 16, "LOC")


def entries(site, project, user):
    return ask(
        site, history.history, ask(site, labels.load, project.id), stored_documents(site, project)[0], user
    )


def restore(site, project, user, entry):
    return ask(site, history.restore, project.id, user, ids_of(site, project)[0], entry.revision.id)


def test_it_says_who_changed_what_and_any_revision_can_be_restored(site):
    imported = span(0, 3, "PER", note="kept")
    project = make_project(site, [{"text": plain_texts(1)[0], "spans": [imported]}])
    reviewer, (document,) = make_user(site, "reviewer"), ids_of(site, project)
    review(site, project, reviewer, document, [OSLO], ruling=True)
    review(site, project, reviewer, document, [OSLO, span(0, 3, "LOC")], ruling=True)

    told = entries(site, project, reviewer)
    assert [(each.author, each.added, each.removed) for each in told] == [
        (None, [PER], []),
        (reviewer.name, [LOC], [PER]),
        (reviewer.name, [(0, 3, "LOC")], []),
    ]
    for entry, spans in ((told[0], [imported]), (told[1], [OSLO])):
        restore(site, project, reviewer, entry)
        assert exported(site, project)[0]["spans"] == spans
    assert len(entries(site, project, reviewer)) == 5
    assert finals(site, project) == [("done", [LOC])]


def test_an_annotator_sees_and_restores_no_colleagues_answer_nor_work_that_was_set_aside(site):
    project = make_project(site, plain_texts(1))
    person, colleague, admin = make_user(site), make_user(site), make_user(site, "admin")
    (document,) = ids_of(site, project)
    review(site, project, person, document, [ADA])
    review(site, project, colleague, document, [ADA])
    review(site, project, person, document, [OSLO])

    own = entries(site, project, person)
    assert [each.author for each in own] == [person.name] * 2
    with pytest.raises(NotFoundError):
        restore(site, project, person, entries(site, project, admin)[1])
    restore(site, project, person, own[0])
    assert finals(site, project) == [("done", [PER])]

    run(site, project, SetAside(user_id=admin.id, person=person.name))
    with pytest.raises(ForbiddenError):
        restore(site, project, person, own[1])
    restore(site, project, admin, own[1])
    assert finals(site, project) == [("done", [LOC])]


def test_restoring_a_partial_revision_does_not_declare_the_rest_empty(site):
    project, reviewer = make_project(site, plain_texts(1)), make_user(site, "reviewer")
    (document,) = ids_of(site, project)
    review(site, project, reviewer, document, [OSLO], coverage=[])
    review(site, project, make_user(site), document, [ADA])
    restore(site, project, reviewer, entries(site, project, reviewer)[0])
    assert finals(site, project) == [("done", [PER, LOC])]


def test_not_even_an_admin_sees_a_blind_answer(site):
    project, admin = make_project(site, plain_texts(1)), make_user(site, "admin")
    ask(site, sharing.set_overlap, project.id, sharing.Overlap(percent=100))
    (document,) = ids_of(site, project)
    review(site, project, make_user(site), document, [ADA])
    assert entries(site, project, admin) == []
    review(site, project, admin, document, [OSLO])
    assert [each.added for each in entries(site, project, admin)] == [[PER], [LOC]]
