"""Deleting, undoing, merging and setting aside, where they meet PDFs, fields and sources."""

import pytest

from spanloop import labelling
from spanloop.cli import evaluate
from spanloop.curating import mistakes
from spanloop.curating.deletion import DeleteDocuments, UndoImport
from spanloop.curating.relabelling import ChangeLabel
from spanloop.curating.withdrawing import SetAside, Undo
from spanloop.errors import ConflictError
from spanloop.fields import reviewing
from spanloop.store import fields, import_log, labels
from tests.curating.checking import ADA, OSLO, finals, ids_of, run
from tests.curating.test_deletion import add_model
from tests.pdf_files import make_pdf
from tests.projects import (
    add_records,
    ask,
    exported,
    make_project,
    make_user,
    plain_texts,
    reloaded,
    review,
    stored_documents,
)
from tests.sources.steps import add_source, reports, words, work
from tests.test_pdf_imports import add_files, page_numbers


def imports_of(site, project):
    return [each.id for each in reversed(ask(site, import_log.newest, project.id, 10))]


def undo_latest(site, project):
    return run(site, project, UndoImport(import_id=imports_of(site, project)[-1]))


def label_names(site, project):
    return list(ask(site, labels.load, project.id).ids)


def known_values(site, project):
    return [each.fields for each in stored_documents(site, project)]


def models_on_disk(site):
    return [path.read_text() for path in site.models_folder.rglob("*.json")]


@pytest.mark.parametrize("teacher", ["rule", "import", None])
def test_an_unread_document_takes_the_models_that_it_taught_through_a_source(site, teacher):
    suggested = {"spans": [OSLO], "source": "model"} if teacher == "import" else {}
    project = make_project(site, [{"text": text, **suggested} for text in plain_texts(6)])
    if teacher == "rule":
        add_source(site, project, words("LOC", "Oslo"))
    work(site)
    add_model(site, project, "later")
    run(site, project, DeleteDocuments.of(ids_of(site, project)[:1]))
    assert models_on_disk(site) == ([] if teacher else ["later"])


def test_known_values_take_no_model_that_is_older_than_their_document(site):
    first, second = plain_texts(2)
    project = make_project(site, [{"text": first, "spans": [ADA]}])
    add_model(site, project, "before")
    add_records(site, project, [{"text": second, "fields": {"city": "Oslo"}}])
    add_model(site, project, "after")
    undo_latest(site, project)
    assert models_on_disk(site) == ["before"]


def test_an_undone_import_takes_back_the_pdf_values_and_fields_that_it_gave_to_older_documents(site):
    pdf = {"a.pdf": make_pdf("Ada went to Oslo")}
    add_files(site, elsewhere := make_project(site), pdf)
    [read] = stored_documents(site, elsewhere)
    project = make_project(site, [{"id": read.key, "text": read.text, "spans": [ADA]}])
    before = exported(site, project)

    add_files(site, project, pdf)
    assert page_numbers(site, project) == [[1]]
    undo_latest(site, project)
    assert page_numbers(site, project) == [[]]

    add_records(site, project, [{"id": read.key, "text": read.text, "fields": {"city": "Oslo"}}])
    undo_latest(site, project)
    assert (label_names(site, project), ask(site, fields.load, project.id)) == (["PER", "LOC"], {})
    assert exported(site, project) == before


@pytest.mark.parametrize("user", ["values", "rule"])
def test_an_undone_import_leaves_a_label_that_known_values_or_a_rule_use(site, user):
    first, second = plain_texts(2)
    project = make_project(site, [{"text": first, "spans": [OSLO | {"label": "city"}]}])
    add_records(site, project, [{"text": second, "fields": {"city": "Oslo"} if user == "values" else {}}])
    if user == "rule":
        add_source(site, project, words("city", "Oslo"))
    run(site, project, UndoImport(import_id=imports_of(site, project)[0]))
    assert "city" in label_names(site, project)


def test_undone_suggestions_are_no_longer_a_source_and_are_unlearnt(site):
    texts = plain_texts(6)
    project = make_project(site, texts)
    add_records(site, project, [{"text": text, "spans": [OSLO], "source": "model"} for text in texts])
    work(site)
    add_model(site, project, "taught")
    undo_latest(site, project)
    assert (reports(site, project), reloaded(site, project).data_epoch) == ([], 1)


def test_a_field_is_not_merged_away_and_a_retired_one_is_not_exported(site):
    values = {"town": "Oslo", "who": "Ada"}
    project = make_project(site, [{"text": plain_texts(1)[0], "fields": values}])
    with pytest.raises(ConflictError, match="known values"):
        run(site, project, ChangeLabel(action="merge", name="town", into="LOC"))
    run(site, project, ChangeLabel(action="retire", name="town"))
    assert exported(site, project, everything=True)[0]["fields"] == {"who": "Ada"}
    run(site, project, ChangeLabel(action="bring back", name="town"))
    assert exported(site, project, everything=True)[0]["fields"] == values


def test_a_field_that_is_known_by_value_alone_neither_stops_an_export_nor_counts_as_spurious(
    site, monkeypatch
):
    first, second = plain_texts(2)
    project = make_project(site, [{"text": first, "spans": [ADA]}])
    add_records(site, project, [{"text": second, "spans": [], "fields": {"city": "Oslo"}}], held_out=True)
    assert [each["spans"] for each in exported(site, project)] == [[ADA], []]
    add_model(site, project, "live")
    monkeypatch.setattr(evaluate, "open_site", lambda: site)
    assert [each.known.covered for each in evaluate._held_out(project.name)] == [{"PER", "LOC"}]

    review(site, project, make_user(site, "reviewer"), ids_of(site, project)[1], [OSLO | {"label": "city"}])
    with pytest.raises(ConflictError, match="before the project had city"):
        exported(site, project)


def test_merging_a_late_label_brings_back_no_removed_span_and_ends_no_other_dispute(site):
    project, one, other = make_project(site, plain_texts(3)), make_user(site), make_user(site)
    revised, ruled, disputed = ids = ids_of(site, project)
    for document in ids:
        review(site, project, one, document, [ADA, OSLO])
    review(site, project, one, revised, [ADA])
    review(site, project, make_user(site, "reviewer"), ruled, [ADA], ruling=True)
    review(site, project, other, disputed, [ADA])
    before = finals(site, project)
    ask(site, labelling.add_label, project.id, "CITY", False)
    outcome = run(site, project, ChangeLabel(action="merge", name="CITY", into="LOC"))
    assert finals(site, project) == before
    assert "LOC is now unknown in 2 documents" in outcome.message

    review(site, project, other, revised, [OSLO | {"start": 9}], coverage=["LOC"])  # nobody sought a city
    assert finals(site, project)[0] == ("done", [(0, 3, "PER"), (9, 16, "LOC")])


def test_what_a_person_confirmed_is_set_aside_too_and_comes_back(site):
    given = [{"who": "Ada"}, {"who": "Ada", "city": "Oslo"}, {"who": "Ada"}]
    records = [{"text": text, "fields": own} for text, own in zip(plain_texts(3), given, strict=True)]
    project, careless, careful = make_project(site, records), make_user(site), make_user(site)
    ids = ids_of(site, project)
    ask(site, reviewing.confirm, project.id, ids[2], "city", "Oslo", careful.id)
    for document in ids:
        ask(site, reviewing.confirm, project.id, document, "city", "day", careless.id)
    confirmed = known_values(site, project)

    aside = run(site, project, SetAside(user_id=careful.id, person=careless.name))
    assert known_values(site, project) == [given[0], given[1], given[1]]
    assert ask(site, fields.confirmed, ids) == {(ids[2], "city")}
    version = reloaded(site, project).data_version
    run(site, project, Undo(change=aside.change))
    assert known_values(site, project) == confirmed
    assert reloaded(site, project).data_version > version


def test_mistakes_are_sought_only_in_reviews(site):
    project = make_project(site, [{"text": text, "fields": {"city": "Oslo"}} for text in plain_texts(6)])
    with pytest.raises(ConflictError, match="Too few reviews"):
        ask(site, mistakes.request_check, project.id)
