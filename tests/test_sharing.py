import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event

from spanloop import handout, sharing
from spanloop.curating import operation, queueing
from spanloop.curating.bulk import LabelHits
from spanloop.curating.queueing import Assign, StartCheck, TakeBack
from spanloop.errors import ConflictError, InputError
from spanloop.exporting import Export, ExportOptions
from spanloop.fields import reviewing
from spanloop.labelling import add_label, rename_label
from spanloop.reviews import readers
from spanloop.store import assignments, checks, documents, jobs, labels, members, queue, totals
from spanloop.store.filters import Filter
from spanloop.worker.jobs import run_job
from tests.curating.checking import finals, run
from tests.projects import (
    ask,
    exported,
    make_project,
    make_user,
    plain_texts,
    reloaded,
    review,
    span,
    stored_documents,
)

ADA, OSLO, DAY = span(0, 3, "PER"), span(12, 16, "LOC"), span(20, 23, "DATE")


def overlapped(site, records, percent=100, people=2):
    project = make_project(site, records)
    ask(site, sharing.set_overlap, project.id, sharing.Overlap(percent=percent, people=people))
    return reloaded(site, project)


def take(site, project, user, *exclude):
    return handout.next_document(site.database, project, user, random.Random(0), exclude)


def work(site, project, user, spans=()):
    """Review whatever the queue gives, and return the views."""
    views = []
    while view := take(site, project, user):
        views.append(handout.open_document(site.database, project, user, view.document))  # as the screen does
        review(site, project, user, view.document, spans)
    return views


def why_empty(site, project, user):
    return handout.why_empty(
        ask(site, totals.of_project, project.id), ask(site, queue.waiting, project.id, user.id)
    )


def states(site, project):
    return [document.final.state for document in stored_documents(site, project)]


@pytest.mark.parametrize(("percent", "people"), [(25, 2), (75, 3)])
def test_the_chosen_share_is_read_by_that_many_people_working_at_once(site, percent, people):
    project, team = (
        overlapped(site, [f"text {n}" for n in range(40)], percent, people),
        [make_user(site) for _ in range(4)],
    )
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda user: work(site, project, user), team))
    for user in team:  # one may have found the queue empty before a colleague drew the last overlap
        work(site, project, user)
    stored = stored_documents(site, project)
    counts = [len(document.reviews) for document in stored]
    assert counts == [len(readers(document.reviews)) for document in stored]
    assert set(counts) == {1, people}
    assert abs(counts.count(people) - 40 * percent / 100) <= 2
    assert set(states(site, project)) == {"done"}


def test_nothing_learns_from_an_overlap_and_all_see_the_same_until_its_reviews_are_in(site):
    reviewed = {"text": plain_texts(1, pattern="Ada is {}")[0], "spans": [ADA]}
    project = overlapped(site, [reviewed, *plain_texts(2)])
    first, second = make_user(site), make_user(site, "reviewer")
    imported, shared, other = (each.id for each in stored_documents(site, project))

    def shown(user, document):
        view = handout.open_document(site.database, project, user, document)
        return [each.label for each in view.suggestions], view.spans, view.ruling, view.comments

    assert shown(first, shared) == (["PER"], None, False, [])
    version = project.data_version
    review(site, project, first, shared, [OSLO], comment="No name here")
    assert reloaded(site, project).data_version == version
    assert shown(second, other)[0] == ["PER"]
    assert [
        each.id for each in ask(site, lambda c: list(documents.labelled(c, labels.load(c, project.id))))
    ] == [imported]
    assert len(exported(site, project)) == len(exported(site, project, per_annotator=True)) == 1

    review(site, project, second, imported, [], ruling=True)  # phrase memory forgets Ada
    ask(site, rename_label, project.id, "PER", "NAME")
    assert shown(second, shared) == (["NAME"], None, False, [])
    with pytest.raises(ConflictError, match="goes to 2 people"):
        review(site, project, second, shared, ruling=True)
    review(site, project, second, shared, [OSLO])
    assert exported(site, project)[1]["spans"] == [OSLO]
    assert reloaded(site, project).data_version == version + 2


def test_a_hit_that_was_labelled_in_bulk_does_not_take_its_document_out_of_the_overlap(site):
    project = overlapped(site, plain_texts(1))
    lead, first, second = (make_user(site, "reviewer") for _ in range(3))
    run(site, project, LabelHits(user_id=lead.id, label="LOC", wanted=Filter("all", search="Oslo")))
    view = take(site, project, first)
    assert ([(each.start, each.source) for each in view.suggestions], view.ruling) == (
        [(12, "review")],
        False,
    )
    with pytest.raises(ConflictError, match="goes to 2 people"):  # a colleague would see it
        review(site, project, first, view.document, [ADA], coverage=[])
    review(site, project, first, view.document, [ADA, OSLO])
    assert finals(site, project) == [("waiting", [])]
    assert [each.suggestions for each in work(site, project, second, [ADA, OSLO])] == [view.suggestions]
    assert finals(site, project) == [("done", [(0, 3, "PER"), (12, 16, "LOC")])]


def test_two_people_hold_an_overlap_at_once_and_a_third_waits(site):
    project, (first, second, third) = overlapped(site, plain_texts(1)), (make_user(site) for _ in range(3))
    document = take(site, project, first).document
    assert take(site, project, first, document) is None
    assert take(site, project, second).document == document
    assert take(site, project, third) is None
    review(site, project, first, document, status="flagged")
    review(site, project, second, document, status="skipped")
    assert (states(site, project), take(site, project, first)) == (["waiting"], None)
    assert "a colleague has yet to" in why_empty(site, project, first)
    assert len(work(site, project, third)) == 1
    assert states(site, project) == ["flagged"]


def test_a_backup_keeps_waiting_reviews_and_an_admin_can_end_the_wait(site):
    project, user = overlapped(site, plain_texts(1)), make_user(site)
    work(site, project, user, [ADA])
    with site.database.read() as connection:
        options = ExportOptions(everything=True)
        blind, backup = (
            b"".join(Export(connection, project.id, options, blind=each).chunks()) for each in (True, False)
        )
    assert (user.name.encode() in blind, user.name.encode() in backup) == (False, True)
    restored = stored_documents(site, make_project(site, backup.splitlines()))[0]
    assert [each.author for each in restored.reviews] == [user.id]
    assert not stored_documents(site, make_project(site, blind.splitlines()))[0].reviews
    assert "1 document" in sharing.end_waiting(site.database, project.id)
    assert exported(site, project)[0]["spans"] == [ADA]
    assert take(site, project, make_user(site)) is None


def assign(site, project, admin, wanted, name):
    return Assign(user_id=admin.id, wanted=wanted, assignee=name).start(site, project.id).message


def test_assigned_documents_go_first_to_their_person_and_to_nobody_else(site):
    records = [{"text": text, "meta": {"half": n % 2}} for n, text in enumerate(plain_texts(6))]
    project, admin, chosen, other = make_project(site, records), *(make_user(site) for _ in range(3))
    odd = {each.id for each in stored_documents(site, project) if each.meta["half"]}
    handout.open_document(site.database, project, other, min(odd))
    wanted = Filter("all", meta=["half=1"])
    assert "Assigned 3 documents" in assign(site, project, admin, wanted, chosen.name)
    assert take(site, project, chosen).document in odd
    assert odd.isdisjoint(view.document for view in work(site, project, other))
    assert "3 documents assigned to others" in why_empty(site, project, other)
    review(site, project, chosen, min(odd), status="skipped")
    assert [view.document for view in work(site, project, other)] == [min(odd)]
    ask(site, members.remove, project.id, chosen)
    assert len(work(site, project, other)) == 2
    with pytest.raises(InputError, match="Team page"):
        assign(site, project, admin, wanted, chosen.name)


def test_someone_who_has_only_confirmed_fields_stays_when_the_project_closes(site):
    project = make_project(site, [{"text": "Ada went to Oslo", "fields": {"city": "Oslo"}}])
    worker, _ = make_user(site), make_user(site)
    ask(site, reviewing.confirm, project.id, stored_documents(site, project)[0].id, "city", None, worker.id)
    ask(site, members.close, project.id)
    assert [each.user.id for each in ask(site, members.listing, project.id)] == [worker.id]


def test_an_assigned_overlap_still_gets_a_second_reader(site):
    project, chosen, other = overlapped(site, plain_texts(2)), make_user(site), make_user(site)
    assign(site, project, chosen, Filter("all"), chosen.name)
    assert [len(work(site, project, user)) for user in (other, chosen, other)] == [0, 2, 2]
    assert states(site, project) == ["done", "done"]


def test_large_changes_to_the_queue_are_jobs(site, monkeypatch):
    monkeypatch.setattr(queueing, "_QUICK_TASKS", 2)
    monkeypatch.setattr(operation, "BATCH_DOCUMENTS", 2)
    texts = plain_texts(8)
    project = make_project(site, [*({"text": text, "spans": [ADA]} for text in texts[:3]), *texts[3:]])
    person = make_user(site)
    ask(site, add_label, project.id, "DATE", False)
    for change, told, assigned in (
        (Assign(user_id=person.id, wanted=Filter("all"), assignee=person.name), "Assigned 5 documents", 5),
        (TakeBack(assignee_id=person.id), "Put 5 documents", 0),
        (StartCheck(label="DATE"), "Queued 3 documents", 0),
    ):
        run_job(site, job := change.start(site, project.id).job)
        assert told in ask(site, jobs.by_id, job).message
        assert ask(site, assignments.count, project.id, person.id) == assigned


@pytest.fixture
def late_label(site):
    """Three documents that were reviewed before DATE was added, and are queued to be checked for it."""
    project = make_project(site, [{"text": text, "spans": [ADA, OSLO]} for text in plain_texts(3)])
    ask(site, add_label, project.id, "DATE", False)
    assert "Queued 3 documents" in StartCheck(label="DATE").start(site, project.id).message
    return project


@pytest.mark.parametrize("role", ["annotator", "reviewer"])
def test_a_check_asks_for_just_the_new_label_and_leaves_the_rest(site, late_label, role):
    project, user = late_label, make_user(site, role)
    view = take(site, project, user)
    assert (view.labels, view.spans, view.ruling) == (["DATE"], None, False)
    assert [each.model_dump() for each in view.context] == [ADA, OSLO]
    assert handout.open_document(site.database, project, user, view.document) == view
    assert len(work(site, project, user, [DAY])) == 3
    again = handout.open_document(site.database, project, user, view.document)
    spans = [each.model_dump() for each in again.spans]
    review(site, project, user, view.document, spans, coverage=again.labels, ruling=again.ruling)
    assert [record["spans"] for record in exported(site, project)] == [[ADA, OSLO, DAY]] * 3
    assert "Every reviewed" in StartCheck(label="DATE").start(site, project.id).message


def test_a_check_shows_the_spans_of_its_label_that_are_already_confirmed(site, late_label):
    project, user = late_label, make_user(site)
    for document in stored_documents(site, project):
        review(site, project, make_user(site), document.id, [DAY], coverage=[])
    assert [(each.start, each.source) for each in take(site, project, user).suggestions] == [(20, "review")]


@pytest.mark.parametrize("opened_by", ["flagger", "reviewer"])
def test_saving_a_flagged_check_loses_none_of_the_other_spans(site, late_label, opened_by):
    project, user = late_label, make_user(site)
    document = take(site, project, user).document
    review(site, project, user, document, [DAY], status="flagged")
    user = user if opened_by == "flagger" else make_user(site, "reviewer")
    view = handout.open_document(site.database, project, user, document)
    spans = [each.model_dump() for each in view.spans]
    review(site, project, user, document, spans, coverage=view.labels, ruling=view.ruling)
    assert [each["spans"] for each in exported(site, project, everything=True) if "spans" in each] == [
        [ADA, OSLO, DAY]
    ]


def test_a_reviewer_who_opens_a_flagged_overlap_gets_the_other_readers_spans_too(site):
    project = overlapped(site, plain_texts(1))
    [view] = work(site, project, make_user(site), [ADA, OSLO])
    review(site, project, make_user(site), view.document, [span(0, 8, "PER")], status="flagged")
    view = handout.open_document(site.database, project, make_user(site, "reviewer"), view.document)
    assert [(each.start, each.end) for each in view.spans] == [(0, 8), (12, 16)]
    assert [(each.start, each.end) for each in view.alternatives] == [(0, 3)]


def test_what_is_left_to_check_is_counted_without_reading_a_document(site, late_label, monkeypatch):
    project, user = late_label, make_user(site)
    review(site, project, user, take(site, project, user).document, [DAY])
    ask(site, add_label, project.id, "ORG", False)
    label_set = ask(site, labels.load, project.id)
    monkeypatch.delattr(documents, "_page")
    assert ask(site, checks.count_unread, label_set, label_set.all) == (3, {"DATE": 2, "ORG": 3})
    assert ask(site, checks.count_unread, label_set, frozenset(["PER", "DATE"])) == (2, {"DATE": 2})


def test_declaring_the_rest_absent_ends_the_check_and_spares_what_it_found(site, late_label):
    project, user = late_label, make_user(site)
    review(site, project, user, take(site, project, user).document, [DAY])
    review(site, project, user, take(site, project, user).document, status="skipped")
    assert ask(site, checks.count, ask(site, labels.load, project.id)) == {"DATE": 2}
    ask(site, add_label, project.id, "DATE", True)
    assert take(site, project, make_user(site)) is None
    assert sorted(len(record["spans"]) for record in exported(site, project)) == [2, 2, 3]


@pytest.mark.parametrize("database_url", [None])
def test_a_round_takes_no_more_steps_in_a_larger_project(site):
    """Neither others' assignments, nor overlaps that one has read, nor the rest of the queue are walked."""

    def steps_of_a_round(size):
        texts = plain_texts(10 * size)
        records = [{"text": text, "meta": {"part": min(n % 10, 2)}} for n, text in enumerate(texts)]
        project, user, other = overlapped(site, records), make_user(site), make_user(site)
        assign(site, project, other, Filter("all", meta=["part=2"]), other.name)
        for _ in range(size):
            review(site, project, user, take(site, project, user).document)
        steps = []

        def count_steps(connection):
            connection.connection.set_progress_handler(lambda: steps.append(1), 1)

        event.listen(site.database.engine, "begin", count_steps)
        view = handout.open_document(site.database, project, user, take(site, project, user).document)
        review(site, project, user, view.document)
        ask(site, queue.waiting, project.id, user.id)
        event.remove(site.database.engine, "begin", count_steps)
        site.database.close()
        return len(steps)

    small = steps_of_a_round(2)
    assert 0 < steps_of_a_round(40) < small + 150
