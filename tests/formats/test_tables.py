"""CSV, TSV, Excel and Parquet."""

import datetime
import decimal
import io

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.formats.samples import noted, phrases, workbook

CLEAN = 'id,text,place\n1,"Zoë, ""hi""",web\n2,Two.,mail\n'
EXPECTED = [(1, 'Zoë, "hi"', {"place": "web"}), (2, "Two.", {"place": "mail"})]
ROWS = [["id", "text", "place"], [1, 'Zoë, "hi"', "web"], [2.0, "Two.", "mail"]]
SEMICOLONS = 'id;text;place\n1;"Zoë, ""hi""";web\n2;Two.;mail\n'


def contents(records):
    return [(record.id, record.text, record.meta) for record in records]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n") + ",,\r\n \r\n",
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("id,text", "ID,Text "),
        CLEAN.replace("1,", "1.0,"),
        CLEAN.replace("2,", "\nid,text,place\n2,"),
        "Notes from March\n\n" + CLEAN,
        "Exported by,the office\nText\n" + CLEAN,
        SEMICOLONS,
        "sep=;\n" + SEMICOLONS,
        SEMICOLONS.replace(";", "\t").encode("utf-16"),
        SEMICOLONS.replace(";", ", "),
        workbook(notes=ROWS),
        workbook(cover=[["About"]], notes=[["Notes from March"], [], *[[None, *row] for row in ROWS], []]),
    ],
    ids=range(16),
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(read, content):
    assert contents(read(content, "a.csv")) == EXPECTED


def test_a_table_in_another_encoding_is_named_and_then_read_on_request(read):
    assert "not utf-8" in read(CLEAN.encode("cp1252"), "a.csv")[0].cause
    assert contents(read(CLEAN.encode("cp1252"), "a.csv", encoding="windows-1252")) == EXPECTED


@pytest.mark.parametrize(
    "content",
    ["Title\n\nkey;body;kind\nk;Hi;text\n", workbook(a=[["key", "body", "kind"], ["k", "Hi", "text"]])],
    ids=["csv", "excel"],
)
def test_an_unclear_text_column_is_asked_for_with_the_columns_to_choose_from(reader, content):
    unclear = reader({"a.csv": content})
    (problem,) = unclear
    assert "--text-column" in problem.cause
    assert unclear.detected[0].columns == ["key", "body", "kind"]
    assert contents(reader({"a.csv": content}, text_column="body", id_column="key")) == [
        ("k", "Hi", {"kind": "text"})
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("3,Hello, you,web", "has 4 cells"),
        ('3,"Hello" you,web', "quotation mark"),
        ('3,"Hello,web\n4,More,web', "quotation mark"),
        ("3,,web", "holds no text"),
    ],
)
def test_a_bad_row_gets_its_line_and_cause(read, row, cause):
    *good, problem = read(f"{CLEAN}{row}\n", "a.csv")
    assert (contents(good), problem.place) == (EXPECTED, "a.csv:4")
    assert cause in problem.cause


def test_two_text_columns_are_not_guessed_between(read):
    assert "several columns" in read("text,Text\na,b\n", "a.csv")[0].cause


def test_what_is_set_aside_is_counted(read):
    records = read("A title\ntext,label\nOne,glad\nTwo\n", "a.csv")
    assert [noted(records[0], "above the header"), noted(records[0], "not spans")] == [1, 1]
    assert noted(records[1], "fewer cells") == 1


def test_a_single_column_may_hold_commas_and_tsv_may_hold_bare_quotes(read):
    assert [record.text for record in read("text\nYes, sir\n'=1\n", "a.csv")] == ["Yes, sir", "'=1"]
    texts = [record.text for record in read('text\tn\n"Hi" she said\t1\n"Open\t2\nLast\t3\n', "a.tsv")]
    assert texts == ['"Hi" she said', '"Open', "Last"]


@pytest.mark.parametrize(
    "cells",
    [
        "spans\nin Oslo\t[{'start': 3, 'end': 7, 'label': 'LOC'}]",
        "entities\nin Oslo\t[(3, 7, 'LOC')]",
        'label\tannotator\tannotation_id\nin Oslo\t[{"start": 3, "end": 7, "labels": ["LOC"]}]\t1\t5',
    ],
)
def test_spans_are_read_from_a_cell(read, cells):
    (record,) = read(f"text\t{cells}\n", "a.tsv")
    assert phrases(record) == [("Oslo", "LOC")]


def test_a_spans_cell_that_cannot_be_read_is_refused(read):
    assert "must be a list" in read("text,spans\nin Oslo,Oslo:LOC\n", "a.csv")[0].cause


def test_excel_cells_become_what_they_show(read):
    day = datetime.datetime(2024, 3, 1)
    rows = [["text", "day"], ["a_x000D_\nb", day], [42], ["#NAME?", day]]
    dated, number, problem = read(workbook(one=rows, other=[["total"], [3]]), "a.xlsx")
    assert (dated.text, dated.meta, number.text) == ("a\r\nb", {"day": "2024-03-01"}, "42")
    assert problem.place == "a.xlsx, sheet one, row 4"


def test_parquet_values_become_json(read):
    values = {"day": datetime.date(2024, 3, 1), "price": decimal.Decimal("1.50"), "gap": float("nan")}
    pq.write_table(pa.Table.from_pylist([{"Text": "a", **values}]), buffer := io.BytesIO())
    (record,) = read(buffer.getvalue(), "upload")
    assert (record.text, record.meta) == ("a", {"day": "2024-03-01", "price": "1.50"})


def test_a_formatted_cell_far_to_the_right_is_no_column(reader):
    book = openpyxl.Workbook()
    for row in ["text", "source"], ["Ada", None], ["Bo", "web"]:
        book.active.append(row)
    book.active["XFD1"].number_format = "0.00"
    book.save(content := io.BytesIO())
    given = reader({"a.xlsx": content.getvalue()})
    assert [(each.text, each.meta, each.notes) for each in given] == [
        ("Ada", {}, []),
        ("Bo", {"source": "web"}, []),
    ]
    assert given.detected[0].columns == ["text", "source"]
