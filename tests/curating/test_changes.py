"""Labelling in bulk, setting work aside, changing labels, and undoing each."""

import random
from contextlib import suppress

import pytest

from spanloop import labelling
from spanloop.curating import bulk, operation
from spanloop.curating.bulk import LabelHits
from spanloop.curating.relabelling import ChangeLabel
from spanloop.curating.withdrawing import SetAside, Undo
from spanloop.errors import ConflictError, InputError
from spanloop.store import jobs, labels
from spanloop.store.filters import Filter
from spanloop.worker.jobs import run_job
from tests.curating.checking import ADA, OSLO, finals, ids_of, run
from tests.projects import add_records, ask, exported, make_project, make_user, plain_texts, review, span

PER, LOC = (0, 3, "PER"), (12, 16, "LOC")


def label_oslo(user, label="LOC", **more):
    return LabelHits(user_id=user.id, label=label, wanted=Filter("all", search="oslo"), **more)


def test_bulk_labels_are_partial_spare_what_people_decided_and_go_with_one_undo(site):
    project = make_project(site, plain_texts(5) + plain_texts(1, held_out=True))
    reviewer, person = make_user(site, "reviewer"), make_user(site)
    _, missed, other_label, longer, flagged, _ = ids_of(site, project)
    review(site, project, person, missed, [ADA])
    review(site, project, person, other_label, [span(12, 16, "PER")])
    review(site, project, person, longer, [span(9, 16, "LOC")])
    review(site, project, person, flagged, status="flagged")
    before = finals(site, project)

    cautious = run(site, project, label_oslo(reviewer))
    assert finals(site, project) == [("partial", [LOC]), *before[1:]]
    assert "(overrule to change these): 2." in cautious.message
    assert len(exported(site, project)) == 3

    bold = run(site, project, label_oslo(reviewer, overrule=True))
    assert finals(site, project) == [("partial", [LOC]), ("done", [PER, LOC]), ("done", [LOC]), *before[3:]]

    for outcome in (bold, cautious):
        run(site, project, Undo(change=outcome.change))
    assert finals(site, project) == before
    with pytest.raises(ConflictError, match="already"):
        run(site, project, Undo(change=bold.change))


def test_chosen_hits_are_checked_before_any_is_labelled(site):
    project, user = make_project(site, plain_texts(2)), make_user(site, "reviewer")
    (foreign,), (first, second) = ids_of(site, make_project(site, plain_texts(1))), ids_of(site, project)
    for bad, reason in (((second, 12, 999), "past the text"), ((foreign, 12, 16), "no document")):
        with pytest.raises(InputError, match=reason):
            run(site, project, label_oslo(user, hits=[(first, 12, 16), bad]))
    run(site, project, label_oslo(user, hits=[(second, 11, 16), (second, 14, 19)]))
    assert finals(site, project) == [("unlabelled", []), ("partial", [LOC])]


def test_a_large_labelling_is_a_job_that_works_in_batches(site, monkeypatch):
    monkeypatch.setattr(bulk, "QUICK_DOCUMENTS", 2)
    monkeypatch.setattr(operation, "BATCH_DOCUMENTS", 2)
    project = make_project(site, plain_texts(5))
    job = run(site, project, label_oslo(make_user(site, "reviewer"))).job
    assert finals(site, project) == [("unlabelled", [])] * 5
    run_job(site, job)
    assert finals(site, project) == [("partial", [LOC])] * 5
    result = ask(site, jobs.by_id, job).result
    assert result["message"] == "Labelled 5 hits of “oslo” as LOC, in 5 documents."
    run(site, project, Undo(change=result["change"]))
    assert finals(site, project) == [("unlabelled", [])] * 5


def test_work_that_is_set_aside_stops_counting_in_one_project_and_can_come_back(site):
    project, elsewhere = make_project(site, plain_texts(3)), make_project(site, plain_texts(1))
    admin, careless, careful = make_user(site, "admin"), make_user(site, "reviewer"), make_user(site)
    alone, shared, _ = ids_of(site, project)
    for document in (alone, shared):
        review(site, project, careless, document, [ADA])
    review(site, project, careful, shared, [OSLO])
    review(site, elsewhere, careless, ids_of(site, elsewhere)[0], [ADA])
    before = finals(site, project)
    labelled = run(site, project, label_oslo(careless))

    aside = run(site, project, SetAside(user_id=admin.id, person=careless.name))
    assert finals(site, project) == [("unlabelled", []), ("done", [LOC]), ("unlabelled", [])]
    assert finals(site, elsewhere) == [("done", [PER])]

    run(site, project, Undo(change=labelled.change))  # so it must not come back with the rest
    run(site, project, Undo(change=aside.change))
    assert finals(site, project) == before


def test_a_merge_settles_disputes_between_its_labels_and_can_be_undone(site):
    project = make_project(site, plain_texts(2), labels=("PER", "LOC", "CITY"))
    first, second = ids_of(site, project)
    review(site, project, make_user(site), first, [span(12, 16, "CITY")])
    for label in ("CITY", "LOC"):
        review(site, project, make_user(site), second, [ADA, span(12, 16, label)])
    before = finals(site, project)

    run(site, project, ChangeLabel(action="merge", name="CITY", into="LOC"))
    assert finals(site, project) == [("done", [LOC]), ("done", [PER, LOC])]
    assert exported(site, project)[0]["spans"] == [OSLO]
    with pytest.raises(InputError, match="merged into LOC"):
        add_records(site, project, [{"text": "Oslo", "spans": [span(0, 4, "CITY")]}])

    run(site, project, ChangeLabel(action="bring back", name="CITY"))
    assert finals(site, project) == before


def test_a_merged_label_is_known_only_where_both_were_read_even_at_different_times(site):
    project, person = make_project(site, plain_texts(2)), make_user(site)
    checked, _ = ids = ids_of(site, project)
    for document in ids:
        review(site, project, person, document, [ADA])
    ask(site, labelling.add_label, project.id, "CITY", False)
    review(site, project, person, checked, [span(12, 16, "CITY")], coverage=["CITY"])
    before = finals(site, project)

    run(site, project, ChangeLabel(action="merge", name="CITY", into="LOC"))
    assert [record.get("spans") for record in exported(site, project, everything=True)] == [[ADA, OSLO], None]
    run(site, project, ChangeLabel(action="bring back", name="CITY"))
    assert finals(site, project) == before


def test_a_retired_label_comes_back_with_its_spans_and_is_unknown_in_reviews_made_meanwhile(site):
    project, person = make_project(site, plain_texts(2)), make_user(site)
    earlier, meanwhile = ids_of(site, project)
    review(site, project, person, earlier, [ADA, OSLO])
    run(site, project, ChangeLabel(action="retire", name="LOC"))
    review(site, project, person, meanwhile, [ADA])
    assert [record["spans"] for record in exported(site, project)] == [[ADA], [ADA]]
    assert finals(site, project) == [("done", [PER])] * 2
    with pytest.raises(ConflictError, match="only label"):
        run(site, project, ChangeLabel(action="retire", name="PER"))

    run(site, project, ChangeLabel(action="bring back", name="LOC"))
    assert [record.get("spans") for record in exported(site, project, everything=True)] == [[ADA, OSLO], None]


def test_states_queue_and_phrase_memory_follow_any_run_of_changes(site):
    chance = random.Random(0)
    project = make_project(site, plain_texts(5) + plain_texts(1, held_out=True), labels=("A", "B", "C"))
    people, ids, made = [make_user(site, "reviewer") for _ in range(3)], ids_of(site, project), []
    states = set()
    for _ in range(80):
        label_set, person = ask(site, labels.load, project.id), chance.choice(people)
        name, other = chance.choices(list(label_set.ids), k=2)
        spans = chance.sample([span(0, 3, name), span(12, 16, other)], chance.randint(0, 2))
        if chance.random() < 0.3:
            coverage = chance.choice([None, None, [name, other]])
            review(
                site,
                project,
                person,
                chance.choice(ids),
                spans,
                coverage=coverage,
                rejected=[span(4, 8, name)],
            )
            continue
        choices = [
            label_oslo(person, name, overrule=chance.random() < 0.5),
            SetAside(user_id=person.id, person=person.name),
            ChangeLabel(action=chance.choice(["merge", "retire"]), name=name, into=other),
            *(ChangeLabel(action="bring back", name=former) for former in label_set.former),
            *(Undo(change=change) for change in made[-2:]),
        ]
        with suppress(ConflictError, InputError):
            made += filter(None, [run(site, project, chance.choice(choices)).change])
        states |= {state for state, _ in finals(site, project)}
    assert states == {"unlabelled", "partial", "done", "disputed"}
