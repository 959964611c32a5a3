import csv
import io
import tempfile
from decimal import Decimal

import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from spanloop.answer_sheet import AnswerSheet
from spanloop.fields.answers import Answer, Candidate
from spanloop.fields.values import Field
from spanloop.formats import sheets

ABSENT = Candidate(None, None, 0.3)


def saved(kind, header, rows):
    file = io.BytesIO()
    sheets.save(file, kind, header, rows)
    return io.BytesIO(file.getvalue())


def test_a_row_tells_sure_unsure_known_and_unread_answers_apart():
    sheet = AnswerSheet({"total": Field("total", "number"), "party": Field("party", many=True)}, ["LOC"])
    total = Answer((Candidate("9.50", "9,50", 0.6), ABSENT), 1, 0.6)
    parties = Answer((Candidate("A", "A", 1), Candidate("B", "B", 1), ABSENT), 2, 0.98, sure=True, many=True)
    row = sheet.row(7, {"file": "a.pdf"}, {"total": total, "party": parties}, [("New\nYork", "LOC")] * 2)
    assert dict(zip(sheet.header, row, strict=True)) == {
        "id": "7",
        "file": "a.pdf",
        "total": Decimal("9.50"),
        "total confidence": Decimal("0.6"),
        "total second choice": "not present",
        "party": "A; B",
        "party confidence": Decimal("0.98"),
        "party second choice": "",
        "LOC": "New York",
        "unsure": "total",
    }
    account = "12345678901234567890"  # a spreadsheet would round it as a number
    assert sheet.row("x", {}, {"total": [account]})[2:] == [
        account,
        "known",
        "",
        "",
        "not read yet",
        "",
        "",
        "party",
    ]


@settings(max_examples=25)
@given(st.lists(st.text(" \t\r\n\0'\"=+-@,;1a＝"), min_size=1, max_size=6))
@example(["=1+1", "+1", "-1", "@SUM(1)", "\t=1", " =1", "#N/A"])
def test_no_cell_can_run_as_a_formula(cells):
    for row in csv.reader(io.TextIOWrapper(saved("csv", cells, [cells]), "utf-8-sig", newline="")):
        assert [cell.replace("'", "") for cell in row] == [cell.replace("'", "") for cell in cells]
        assert not any(cell.lstrip().startswith(tuple("=+-@＝")) for cell in row)
    workbook = openpyxl.load_workbook(saved("xlsx", cells, [cells]))
    kinds = [cell.data_type for row in workbook.active for cell in row if cell.value]
    assert kinds == ["s"] * 2 * sum(map(bool, cells))


def test_no_formula_starts_where_a_spreadsheet_cuts_at_semicolons():
    """As Excel does in much of Europe, where it heeds no quotation mark but one at the start of a cell."""
    content = saved("csv", ["id", "party"], [["1", "Acme;=1+1;x\n@SUM(1); -3"]]).getvalue().decode()
    cells = [cell for line in content.splitlines() for cell in line.split(";")]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]


def test_a_workbook_that_is_given_up_leaves_no_rows_on_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def rows():
        yield ["Ada"]
        assert list(tmp_path.iterdir())
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        saved("xlsx", ["name"], rows())
    assert not list(tmp_path.iterdir())
