import random
from collections import Counter
from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import func, select

from spanloop import limits, schedule, upkeep
from spanloop.errors import ConflictError, InputError
from spanloop.handout import next_document
from spanloop.importing import run
from spanloop.importing.options import ImportOptions
from spanloop.importing.run import import_records
from spanloop.labelling import rename_label
from spanloop.store import imports, jobs, labels, tables, totals
from tests.projects import (
    add_records,
    ask,
    exported,
    make_project,
    make_user,
    plain_texts,
    reader_of,
    reloaded,
    review,
    span,
    stored_documents,
)
from tests.strategies import texts, texts_with_spans

ADA, OSLO = span(0, 3, "PER"), span(12, 16, "LOC")
TEXT, OTHER = plain_texts(2)


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(run, "_BATCH_RECORDS", 2)


def row_counts(site):
    with site.database.read() as connection:
        return {
            name: connection.scalar(select(func.count()).select_from(table))
            for name, table in tables.metadata.tables.items()
        }


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(texts_with_spans(), texts), min_size=1, max_size=5))
def test_awkward_texts_come_out_as_they_went_in(site, cases):
    records = [
        {"id": key, "text": text, "spans": [each._asdict() for each in spans], "meta": {note: note}}
        for number, ((text, spans), note) in zip(count(), cases)
        for key in [f"{number}{note}\ufdd00" if number % 2 else number]
    ]
    assert exported(site, make_project(site, records)) == records


def test_span_attributes_and_fields_survive_a_persons_edit(site):
    record = {
        "id": "a",
        "text": TEXT,
        "spans": [ADA | {"mood": "glad"}],
        "meta": {},
        "fields": {"total": None},
    }
    project = make_project(site, [record])
    (document,) = stored_documents(site, project)
    review(site, project, make_user(site, "reviewer"), document.id, [ADA, OSLO], ruling=True)
    assert exported(site, project) == [record | {"spans": [ADA | {"mood": "glad"}, OSLO]}]


def test_an_import_that_is_stopped_just_after_its_commit_stays(site):
    project = make_project(site, [{"text": TEXT}])
    (document,) = stored_documents(site, project)
    imports.discard(site.database, document.import_id)
    assert stored_documents(site, project) == [document]


def test_a_bad_record_imports_nothing_and_every_problem_is_listed(site, small_batches):
    project = make_project(site, [{"id": "a", "text": TEXT}])
    before = row_counts(site)
    good = [{"id": "a", "text": TEXT, "spans": [span(0, 3, "NEW")]}, *plain_texts(5, pattern="new {}")]
    with pytest.raises(InputError) as refusal:
        add_records(site, project, [*good, b"{", {"id": "a", "text": OTHER}, " "])
    lines = str(refusal.value).splitlines()
    assert [line.split(": ")[0] for line in lines[:3]] == ["in.jsonl:7", "in.jsonl:8", "in.jsonl:9"]
    assert "already belongs to another text" in lines[1]
    assert row_counts(site) == before


def test_skip_bad_imports_the_rest_and_lists_what_it_left(site):
    project = make_project(site)
    records = [
        {"id": 1, "text": TEXT, "spans": [span(11, 17, "LOC")]},
        {"id": "1", "text": OTHER},
        b"nonsense",
    ]
    report = add_records(site, project, records, skip_bad=True)
    assert [problem.place for problem in report.problems] == ["in.jsonl:2", "in.jsonl:3"]
    assert "Spans trimmed of whitespace at an edge: 1." in report.lines()
    assert exported(site, project) == [{"id": 1, "text": TEXT, "spans": [OSLO], "meta": {}}]


def test_rows_stay_hidden_until_the_last_commit(site, small_batches):
    project = make_project(site, [{"id": "a", "text": TEXT}])
    user, seen = make_user(site), []

    def look(fraction, message):
        with site.database.read() as connection:
            counts = totals.of_project(connection, project.id)
            names = list(labels.load(connection, project.id).ids)
        first = next_document(site.database, project, user, random.Random(0))
        second = next_document(site.database, project, user, random.Random(0), [first.document])
        seen.append((counts.documents, names, first.id, first.revision, second))

    records = [{"id": "a", "text": TEXT, "spans": [span(0, 3, "NEW")]}, *plain_texts(5, pattern="new {}")]
    import_records(site.database, project.id, reader_of(site, records), ImportOptions(), look)
    assert seen == [(1, ["PER", "LOC"], "a", 0, None)] * 3
    assert len(stored_documents(site, project)) == 6


def test_the_rows_of_a_killed_import_are_cleared_by_the_next(site, monkeypatch):
    project = make_project(site)
    with monkeypatch.context() as killed:
        killed.setattr(imports, "discard", lambda *arguments: None)
        with pytest.raises(InputError):
            add_records(site, project, [{"id": "a", "text": TEXT}, b"{"])
    assert row_counts(site)["documents"] == 1
    add_records(site, project, [{"id": "a", "text": OTHER}])
    assert [document.text for document in stored_documents(site, project)] == [OTHER]


def test_a_known_id_adds_a_review_only_if_its_spans_are_new(site):
    project = make_project(site, [{"id": "a", "text": TEXT}])
    for spans, reviews in (([ADA], 1), ([ADA], 0), ([OSLO], 1), ([ADA], 1)):
        report = add_records(site, project, [{"id": "a", "text": TEXT, "spans": spans}] * 2)
        assert (report.documents, report.reviews) == (0, reviews)
        assert exported(site, project)[0]["spans"] == spans
    assert row_counts(site)["tasks"] == 0


def test_an_import_never_overwrites_a_persons_review(site):
    project = make_project(site, [{"id": "a", "text": TEXT}])
    review(site, project, make_user(site), stored_documents(site, project)[0].id, [ADA])
    report = add_records(site, project, [{"id": "a", "text": TEXT, "spans": [OSLO]}])
    assert any("disputed" in line for line in report.lines())
    assert exported(site, project) == []


def test_about_one_document_in_ten_is_held_out_and_copies_go_together(site):
    records = [f"note number {number}" for number in range(1000)]
    project = make_project(site, [*records, *(text.upper() for text in records)])
    flags = [document.held_out for document in stored_documents(site, project)]
    assert 70 < sum(flags[:1000]) < 130
    assert flags[:1000] == flags[1000:]


def test_a_teams_held_out_text_is_withdrawn_from_training_whichever_came_first(site):
    project = make_project(site, [{"id": "train", "text": TEXT, "spans": [ADA]}, OTHER])
    add_records(site, project, [{"id": "test", "text": TEXT, "spans": [ADA]}], held_out=True)
    add_records(site, project, [{"id": "late", "text": TEXT.upper(), "spans": [ADA]}])
    assert [document.held_out for document in stored_documents(site, project)] == [True, False, True, True]
    assert reloaded(site, project).data_epoch == 1
    assert reloaded(site, project).attempted_at == 0  # a new training is due
    with site.database.read() as connection:
        assert set(connection.scalars(select(tables.phrases.c.accepted))) == {0}


def test_too_many_labels_are_refused(site, monkeypatch):
    monkeypatch.setattr(limits, "LABELS", 2)
    with pytest.raises(InputError, match=r"in\.jsonl:1: The label 'THIRD' is one too many"):
        make_project(site, [{"text": TEXT, "spans": [span(0, 3, "THIRD")]}])


@pytest.mark.parametrize("everything", [False, True])
def test_an_export_of_some_labels_says_nothing_about_the_others(site, everything):
    project = make_project(site, [{"id": "a", "text": TEXT, "spans": [ADA, OSLO]}])
    (record,) = exported(site, project, ["PER"], everything=everything)
    assert add_records(site, project, [record]).reviews == 0
    add_records(site, project, [record | {"spans": []}])
    final = stored_documents(site, project)[0].final
    assert (final.known.spans, final.known.covered) == ((tuple(OSLO.values()),), {"PER", "LOC"})


def test_an_old_file_does_not_undo_a_ruling_from_a_file(site):
    old = [{"id": "a", "text": TEXT, "spans": [ADA]}]
    project = make_project(site, old)
    add_records(site, project, [exported(site, project, everything=True)[0] | {"spans": [ADA, OSLO]}])
    assert any("stays final" in line for line in add_records(site, project, old).lines())
    assert exported(site, project)[0]["spans"] == [ADA, OSLO]


def test_a_corrected_file_ends_its_own_dispute(site):
    project = make_project(site, [{"id": "a", "text": TEXT}])
    review(site, project, make_user(site), stored_documents(site, project)[0].id, [ADA, OSLO])
    for spans in ([ADA], [ADA, OSLO]):
        add_records(site, project, [{"id": "a", "text": TEXT, "spans": spans}])
    assert exported(site, project)[0]["spans"] == [ADA, OSLO]


def test_a_file_vouches_for_a_later_label_only_if_it_has_that_label(site):
    records = [{"id": "a", "text": TEXT, "spans": [ADA]}, {"id": "b", "text": OTHER, "spans": [ADA]}]
    project = make_project(site, records, labels=())
    add_records(site, project, ["Only a new label."], labels=["LOC"])
    assert add_records(site, project, records).reviews == 0
    records[1]["spans"] = [ADA, OSLO]
    add_records(site, project, records)
    assert [record["spans"] for record in exported(site, project)] == [[ADA], [ADA, OSLO]]


ROWS = st.tuples(st.integers(0, 1), st.sampled_from(["a", "b", None]), st.sets(st.integers(0, 1)))


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(ROWS, min_size=1, max_size=4), min_size=1, max_size=3))
def test_phrase_counts_always_equal_the_final_labels(site, small_batches, files):
    project = make_project(site)
    for rows in files:
        records = [
            {"id": key, "text": (TEXT, OTHER)[key], "spans": [(ADA, OSLO)[each] for each in chosen]}
            | ({"annotator": author} if author else {})
            for key, author, chosen in rows
        ]
        add_records(site, project, records)
    expected = Counter(
        each.text[start:end]
        for each in stored_documents(site, project)
        for start, end, _ in each.final.known.spans
    )
    with site.database.read() as connection:
        counts = select(tables.phrases.c.phrase, tables.phrases.c.accepted).where(
            tables.phrases.c.project_id == project.id
        )
        assert Counter(dict(connection.execute(counts).all())) == expected


def test_labels_wait_for_a_running_import_and_a_killed_one_is_cleared(site, monkeypatch):
    project = make_project(site, [TEXT])
    before = row_counts(site)
    with site.database.write() as connection:
        jobs.start_attended(connection, project.id, "import", {})
    with monkeypatch.context() as killed:
        killed.setattr(imports, "discard", lambda *arguments: None)
        with pytest.raises(InputError):
            add_records(
                site, project, [{"text": OTHER, "spans": [span(0, 3, "NEW")], "annotator": "a"}, b"{"]
            )
    with pytest.raises(ConflictError, match="An import is running"), site.database.write() as connection:
        rename_label(connection, project.id, "PER", "Person")
    monkeypatch.setattr(jobs, "SILENT_SECONDS", -1)
    schedule.take_back_silent_jobs(site.database)
    upkeep.tidy(site)
    assert row_counts(site) == before | {"jobs": 1}


def test_a_history_reaches_a_known_document_whole_and_undoes_nothing_later(site):
    source, target = (make_project(site, [{"id": "a", "text": TEXT}]) for _ in range(2))
    person, document = make_user(site), stored_documents(site, source)[0].id
    review(site, source, person, document, [ADA])
    review(site, source, person, document, [OSLO], coverage=[])
    review(site, source, person, document, status="skipped")
    history = exported(site, source, everything=True)
    add_records(site, target, history)
    assert [record["spans"] for record in exported(site, target)] == [[ADA, OSLO]]

    review(site, source, person, document, [])
    assert add_records(site, source, history).reviews == add_records(site, target, history).reviews == 0


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)  # SQLite has one writer at a time
def test_a_review_saved_while_an_import_reviews_the_same_document_counts_once(site, monkeypatch):
    project, person = make_project(site, [{"id": 1, "text": TEXT}]), make_user(site)
    (document,) = stored_documents(site, project)
    insert_many = imports.insert_many

    def after_a_save(connection, table, rows):
        if table is tables.reviews and rows:
            review(site, project, person, document.id, [ADA])
        insert_many(connection, table, rows)

    monkeypatch.setattr(imports, "insert_many", after_a_save)
    add_records(site, project, [{"id": 1, "text": TEXT, "spans": [ADA]}])
    assert ask(site, totals.work_of, project.id, person.id).reviewed == 1
