"""Sheets of known values: each row reaches the document that it means, with the values that it shows."""

import io
import json

import openpyxl
import pytest

from spanloop import answer_sheet
from spanloop.answer_sheet import AnswerSheet
from spanloop.errors import InputError
from spanloop.exporting import Export, ExportOptions
from spanloop.fields import declaring
from spanloop.fields.answers import Answer, Candidate
from spanloop.fields.values import Field, known_values
from spanloop.formats import sheets
from spanloop.store import fields
from tests.pdf_files import make_pdf
from tests.projects import ask, make_project, stored_documents
from tests.test_pdf_imports import add_files

pytestmark = pytest.mark.parametrize("database_url", [None], ids=["sqlite"])


def from_files(site, *paths):
    records = [{"id": path, "text": f"From {path}", "meta": {"file": path}} for path in paths]
    return make_project(site, records, labels=())


def known(site, project):
    return {each.key: each.fields for each in stored_documents(site, project) if each.fields}


def add_sheet(site, project, content, name="v.csv", **options):
    return add_files(site, project, {name: content}, [name], **options)


def saved(workbook):
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()


def test_a_row_number_is_not_taken_for_a_file_name(site):
    project = from_files(site, "in/1.pdf", "in/2.pdf", "in/3.pdf")
    report = add_sheet(site, project, ",id,file,total\n0,1,2.pdf,20\n1,2,1.pdf,10\n2,3,lost.pdf,99")
    assert known(site, project) == {"in/1.pdf": {"total": "10"}, "in/2.pdf": {"total": "20"}}
    assert "no document has the id or file name 'lost.pdf'" in report


@pytest.mark.parametrize(
    ("paths", "rows"),
    [
        (["2020/a.pdf", "b.pdf"], ["C:/2019/a.pdf,wrong"]),
        (["a.pdf", "b.pdf"], ["2019/a.pdf,wrong", "2020/a.pdf,wrong"]),
        (["jan/a.pdf", "b.pdf"], ["2019/jan/a.pdf,wrong", "2020/jan/a.pdf,wrong"]),
    ],
)
def test_the_row_of_a_missing_file_does_not_go_to_its_namesake(site, paths, rows):
    project = from_files(site, *paths, "2019/c.pdf")
    add_sheet(site, project, "\n".join(["file,party", "renamed/b.pdf,right", *rows]))
    assert known(site, project) == {"b.pdf": {"party": "right"}}


def test_a_formulas_error_is_no_value(site):
    project = from_files(site, "a.pdf")
    add_sheet(site, project, "file,total,tax,tip,name,order\na.pdf,#DIV/0!,#REF!,NaN,Nan,#100")
    assert known(site, project) == {"a.pdf": {"name": "Nan", "order": "#100"}}


def test_cells_of_a_workbook_are_read_as_they_are_shown(site):
    project, workbook = from_files(site, "007.pdf"), openpyxl.Workbook()
    workbook.active.append(["file", "rate", "total", "account", "term", "match confidence"])
    workbook.active.append([7, 0.07, 12.299999999999999, 123, "N/A", "high"])
    for cell, shown_as in {"A2": "000", "B2": "0.0%", "D2": "00000"}.items():
        workbook.active[cell].number_format = shown_as
    notes = workbook.create_sheet("Notes")
    for row in ["Written by", "Accounts"], [None, "in May"]:
        notes.append(row)
    add_sheet(site, project, saved(workbook), "v.xlsx")
    assert known(site, project) == {
        "007.pdf": {"rate": 7, "total": 12.3, "account": "00123", "match confidence": "high"}
    }


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_sheet_of_the_models_answers_gives_values_only_when_asked(site, kind):
    project, table, file = from_files(site), AnswerSheet({"total": Field("total")}, ["LOC"]), io.BytesIO()
    answers = {"total": Answer((Candidate("guess", "guess", 0.4),), 1, 0.4)}
    sheets.save(file, kind, table.header, [table.row("x", {"file": "a.pdf"}, answers, [("Oslo", "LOC")])])
    name = f"answers.{kind}"
    report = add_files(site, project, {"a.pdf": make_pdf("Oslo"), name: file.getvalue()})
    assert (known(site, project), "--values" in report) == ({}, True)
    with pytest.raises(InputError, match="--values"):
        add_files(site, project, {name: file.getvalue()})
    add_sheet(site, project, file.getvalue(), name)
    assert list(known(site, project).values()) == [{"total": "guess"}]


def test_predictions_do_not_replace_known_values(site):
    project = make_project(site, [{"id": 1, "text": "5", "fields": {"total": "5"}}])
    record = {"id": 1, "text": "5", "fields": {"total": [{"value": "6"}]}, "source": "model"}
    with pytest.raises(InputError, match="a model's answers"):
        add_sheet(site, project, json.dumps(record), "v.jsonl")


def test_a_projects_own_sheets_import_back_to_the_same_values(site):
    values = {"party": ["Acme", "Bolt"], "address": "1 Main St; Oslo", "rate": 1.125, "note": "N/A"}
    project = make_project(site, [{"id": 1, "text": "Acme and Bolt", "fields": values}], labels=())
    with site.database.write() as connection:
        declaring.change_settings(connection, project.id, decimal_comma=True)
        answers = b"".join(sheets.csv_lines(*answer_sheet.of_project(site, connection, project)))
        export = b"".join(Export(connection, project.id, ExportOptions(format="fields")).chunks())

    def keys():
        given = known(site, project)[1]
        declared = ask(site, fields.load, project.id).items()
        return {name: [each.key for each in known_values(field, given[name])] for name, field in declared}

    before = keys()
    for sheet in export, answers:
        add_sheet(site, project, sheet)
        assert keys() == before
