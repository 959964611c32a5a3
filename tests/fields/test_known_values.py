"""Known values in a project: importing, settings, confirming."""

import pytest

from spanloop import labelling, schedule
from spanloop.errors import InputError
from spanloop.fields import declaring, reviewing
from spanloop.fields.answers import Answer, Candidate
from spanloop.fields.cases import stored_cases
from spanloop.fields.scoring import truth_of
from spanloop.fields.undoing import undo_values
from spanloop.store import field_answers, fields, labels
from spanloop.store.tables import imports
from tests.fields.receipts import receipts
from tests.projects import add_records, ask, make_project, plain_texts, reloaded, span, stored_documents


def project_with(site, records, **options):
    return make_project(site, records, labels=(), **options)


def values(site, project):
    return [document.fields for document in stored_documents(site, project)]


def truths(site, project):
    with site.database.read() as connection:
        declared, label_set = fields.load(connection, project.id), labels.load(connection, project.id)
        found = stored_cases(connection, label_set, declared, held_out=False, most=None)
    return [
        {name: [value.shown for value in truth] for name, truth in case.truths.items()}
        for case in found.values()
    ]


def test_an_import_proposes_fields_settles_the_order_and_makes_a_project_trainable(site):
    project = project_with(site, ())
    report = add_records(site, project, receipts(20))
    declared = ask(site, fields.load, project.id)
    assert {name: field.type for name, field in declared.items()} == {
        "shop": "text",
        "date": "date",
        "total": "number",
        "warranty": "duration",
    }
    assert "date (date): 20 of 20 known values found in the text." in report.lines()
    assert ask(site, schedule.why_not_trainable, project.id) is None

    ask(site, declaring.declare, project.id, "total", "text")
    add_records(
        site,
        project,
        [
            {"text": f"25/12/{year}", "fields": {"date": f"{year}-12-25", "total": 1}}
            for year in range(1950, 2020)
        ],
    )
    declared = ask(site, fields.load, project.id)
    assert (declared["date"].day_first, declared["total"].type) == (False, "text")


def test_a_missing_field_is_unknown_unless_the_import_says_absent(site):
    given = [{"who": "Ada", "where": "Oslo"}, {"who": "Ada"}, None]
    records = [{"text": text, "fields": own} for text, own in zip(plain_texts(3), given, strict=True)]
    assert truths(site, project_with(site, records))[1:] == [{"who": ["Ada"]}]
    assert truths(site, project_with(site, records, missing_absent=True))[1:] == [
        {"who": ["Ada"], "where": []}
    ]


def test_reviews_in_a_file_say_nothing_of_a_field_that_it_gives_by_value(site):
    first, second = plain_texts(2)
    records = [
        {"text": first, "spans": [span(0, 3, "PER")], "fields": {"where": "Oslo"}},
        {"text": second, "spans": []},
    ]
    project = project_with(site, records)
    ask(site, declaring.declare, project.id, "PER")
    assert truths(site, project) == [{"PER": ["Ada"], "where": ["Oslo"]}, {"PER": []}]
    assert truth_of(ask(site, fields.load, project.id)["where"], stored_documents(site, project)[1]) is None
    # Both have left the queue, and are answered all the same.
    assert len(ask(site, field_answers.stale_unqueued, reloaded(site, project), 9)) == 2


def test_each_piece_of_a_split_document_keeps_the_values_that_it_holds(site):
    (text,) = plain_texts(1, pattern="Ada came.\n\nBo left on day {}.")
    project = project_with(
        site, [{"text": text, "fields": {"who": ["Ada", "Bo"], "where": "Oslo"}}], split="paragraphs"
    )
    assert truths(site, project) == [{"who": ["Ada"]}, {"who": ["Bo"]}]


def test_a_blank_cell_that_pandas_wrote_as_nan_is_not_absent(site):
    project = project_with(site, [{"text": "Ada", "fields": {"who": "Ada", "total": float("nan")}}])
    assert values(site, project) == [{"who": "Ada"}]


def test_values_that_cannot_be_fields_are_kept(site):
    given = {"x" * 99: "a", "nested": {"a": 1}}
    project = project_with(site, [{"text": "a", "fields": given}])
    assert (ask(site, fields.load, project.id), values(site, project)) == ({}, [given])


def test_renaming_a_label_takes_its_values_along(site):
    project = project_with(site, [{"text": plain_texts(1)[0], "fields": {"who": "Ada"}}])
    ask(site, labelling.rename_label, project.id, "who", "person")
    assert truths(site, project) == [{"person": ["Ada"]}]


def test_confirming_closes_one_field_and_is_no_review(site):
    texts = plain_texts(2)
    project = project_with(site, texts)
    for name, kind in (("who", "text"), ("when", "date")):
        ask(site, declaring.declare, project.id, name, kind)
    first, second = (document.id for document in stored_documents(site, project))

    def answers(who, when):
        return {
            name: Answer((Candidate(None, None, own),), 1, own)
            for name, own in (("who", who), ("when", when))
        }

    ask(
        site,
        reviewing.save_answers,
        project.id,
        {first: answers(0.9, 0.2), second: answers(0.5, 0.6)},
    )
    assert ask(site, reviewing.least_certain, project.id, 9) == [(0.2, first), (0.5, second)]
    assert ask(site, reviewing.least_certain, project.id, 9, (0.2, first)) == [(0.5, second)]
    version = reloaded(site, project).data_version
    with pytest.raises(InputError, match="like 2019-05-03"):
        ask(site, reviewing.confirm, project.id, first, "when", "31 Febuary", None)
    ask(site, reviewing.confirm, project.id, first, "when", "3 May 2019", None)
    assert ask(site, reviewing.least_certain, project.id, 9) == [(0.5, second), (0.9, first)]
    ask(site, reviewing.confirm, project.id, first, "who", None, None)
    assert ask(site, reviewing.count_open, project.id) == 1
    document = stored_documents(site, project)[0]
    assert (document.fields, document.final.state) == ({"when": "2019-05-03", "who": None}, "unlabelled")
    assert reloaded(site, project).data_version > version


def test_a_later_import_replaces_values_but_not_confirmed_ones_and_can_be_undone(site):
    record = {"id": 1, "text": plain_texts(1)[0]}
    project = project_with(site, [record | {"fields": {"who": "Bo", "where": "Rome"}}])
    ask(site, reviewing.confirm, project.id, stored_documents(site, project)[0].id, "who", "Ada", None)
    add_records(site, project, [record | {"fields": {"who": "Cy", "where": "Oslo", "day": 0}}])
    merged = [{"who": "Ada", "where": "Oslo", "day": 0}]
    assert values(site, project) == merged
    with site.database.write() as connection:
        import_id = max(row.id for row in connection.execute(imports.select()))
        assert undo_values(connection, project.id, import_id)
    assert values(site, project) == [{"who": "Ada", "where": "Rome"}]
    with site.database.write() as connection:
        undo_values(connection, project.id, import_id, redo=True)
    assert values(site, project) == merged
