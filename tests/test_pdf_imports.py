"""PDFs, and sheets of known values, on their way into a project."""

import datetime
import io
import json

import openpyxl
import pytest

from spanloop.errors import InputError
from spanloop.exporting import Export, ExportOptions
from spanloop.formats.reading import Reader
from spanloop.formats.source import Source
from spanloop.importing.options import ImportOptions
from spanloop.importing.run import import_records
from spanloop.store import pdfs
from tests.pdf_files import locked_pdf, make_pdf
from tests.projects import add_records, ask, exported, make_project, stored_documents

DEALS = {
    "a.pdf": make_pdf("Signed on 3rd of May, 2019\nby Acme Ltd and Bolt Inc.", "Total: 1,250.00"),
    "b.pdf": make_pdf("Signed on 14 June 2020 by Cogs plc."),
    "c.pdf": make_pdf("Not signed yet."),
}


def add_files(site, project, files, sheets=(), **options):
    sources = []
    for name, content in files.items():
        path = site.settings.home / f"upload-{len(sources)}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        sources.append(Source(path, name, holds_values=name in sheets))
    options = ImportOptions(**options)
    return "\n".join(import_records(site.database, project.id, Reader(sources, options), options).lines())


def page_numbers(site, project):
    return [
        [page.number for page in ask(site, pdfs.outline, project.id, each)]
        for each in stored_documents(site, project)
    ]


def known(site, project):
    return {each.meta.get("file", each.key): each.fields for each in stored_documents(site, project)}


def test_a_locked_pdf_is_named_and_the_others_go_in(site):
    project = make_project(site)
    with pytest.raises(InputError, match=r"locked\.pdf: this PDF is encrypted"):
        add_files(site, project, {"locked.pdf": locked_pdf()})
    report = add_files(site, project, {"locked.pdf": locked_pdf(), "gap.pdf": make_pdf("One", ""), **DEALS})
    assert "Imported 4 documents" in report
    assert "Refused locked.pdf: this PDF is encrypted" in report
    assert "gap.pdf: there is no text on page 2." in report
    assert page_numbers(site, project) == [[1, 2], [1, 2], [1], [1]]
    _, stored = ask(site, pdfs.page, project.id, stored_documents(site, project)[1], 2)
    assert ask(site, pdfs.content, stored) == DEALS["a.pdf"]
    assert "Imported 0 documents" in add_files(
        site, project, {f"moved/{name}": DEALS[name] for name in DEALS}
    )


def test_a_piece_stands_on_its_own_pages_and_deleting_one_takes_the_file(site):
    project = make_project(site)
    add_files(site, project, {"a.pdf": make_pdf("It rains. It goes", "on. Oslo is wet.")}, split="paragraphs")
    assert page_numbers(site, project) == [[1], [2]]
    last = stored_documents(site, project)[-1]
    page, _ = ask(site, pdfs.page, project.id, last, 2)
    assert [last.text[page.start + word[0] : page.start + word[1]] for word in page.words][:3] == [
        "on",
        ".",
        "Oslo",
    ]
    ask(site, pdfs.forget_sources, project.id, [last.id])
    assert page_numbers(site, project) == [[], []]


def test_an_exported_document_finds_its_pdf_again_unless_that_import_fails(site):
    first, second = make_project(site), make_project(site)
    add_files(site, first, DEALS)
    add_records(site, second, exported(site, first, everything=True))
    with pytest.raises(InputError, match="Nothing was imported"):
        add_files(site, second, {**DEALS, "bad.jsonl": "{"})
    assert page_numbers(site, second) == [[], [], []]
    assert "now have their PDF: 3" in add_files(site, second, DEALS)
    assert page_numbers(site, second) == page_numbers(site, first)


def test_a_sheet_beside_its_pdfs_gives_their_values(site):
    project = make_project(site)
    sheet = "File name;date;party;party\nA.PDF;2019-05-03;Acme Ltd;Bolt Inc.\n"
    sheet += "b;2020-06-14;;\nlost.pdf;2001-01-01;;\n"
    report = add_files(site, project, {"answers.csv": sheet, **DEALS}, missing_absent=True)
    assert known(site, project) == {
        "a.pdf": {"date": "2019-05-03", "party": ["Acme Ltd", "Bolt Inc."]},
        "b.pdf": {"date": "2020-06-14", "party": None},
        "c.pdf": None,  # it has no row, so nothing is known about it
    }
    assert "answers.csv:4: no document has the id or file name 'lost.pdf'." in report
    assert "2 of 2" in report


def test_a_workbook_gives_values_to_documents_that_are_already_there(site):
    project = make_project(
        site, [{"id": 7, "text": "Paid 12.50 on 3 May 2019", "fields": {"shop": "Acme"}}], ["total"]
    )
    workbook, saved = openpyxl.Workbook(), io.BytesIO()
    for row in (
        ["Receipts"],
        [],
        ["notes", "ID", "Total", "date", "tip"],
        ["x", 7, 12.5, datetime.date(2019, 5, 3), "null"],
    ):
        workbook.active.append(row)
    workbook.save(saved)
    with pytest.raises(InputError, match="give it with --values"):
        add_files(site, project, {"old.xlsx": saved.getvalue()})
    add_files(site, project, {"old.xlsx": saved.getvalue()}, ["old.xlsx"], value_columns=["total, date,tip"])
    assert known(site, project) == {7: {"shop": "Acme", "total": 12.5, "date": "2019-05-03", "tip": None}}


def test_a_row_never_goes_to_a_namesake(site):
    project = make_project(site)
    files = {"2019/a.pdf": DEALS["a.pdf"], "2020/a.pdf": DEALS["b.pdf"]}
    with pytest.raises(InputError, match="2 documents come from a file named"):
        add_files(site, project, {**files, "v.csv": "file,party\na.pdf,Cogs"})
    assert not stored_documents(site, project)
    add_files(
        site, project, {**files, "v.csv": "path,party\nC:\\deals\\2020\\a.pdf,Cogs|Dent"}, value_separator="|"
    )
    assert [each.fields for each in stored_documents(site, project)] == [None, {"party": ["Cogs", "Dent"]}]


def test_the_export_of_known_values_runs_no_formula_and_imports_back(site):
    values = {"=name": "=1+1", "total": "-5.00", "party": ["A", "B"], "term": None, "note": "null"}
    first = make_project(site, [{"id": "@1", "text": "A and B", "fields": values}], labels=())
    with site.database.read() as connection:
        sheet = b"".join(Export(connection, first.id, ExportOptions(format="fields")).chunks())
    assert b'"=' not in sheet
    assert b'"@' not in sheet
    second = make_project(site, [{"id": "@1", "text": "A and B"}], labels=())
    add_files(site, second, {"values.csv": sheet})
    assert known(site, second) == {"@1": values | {"note": ["null"]}}


def test_a_models_answers_do_not_become_known_values(site):
    answers = {"total": [{"value": "5", "text": "5", "confidence": 0.9}]}
    record = {"id": 1, "text": "5", "spans": [], "fields": answers, "unsure": [], "source": "model"}
    [document] = stored_documents(site, make_project(site, [json.dumps(record).encode()]))
    assert (document.fields, document.meta) == (None, {})
