from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanloop.fields import proposing
from spanloop.fields.finding import Finder, find
from spanloop.fields.values import FIELD_TYPES, Field, known_values, mentions, normalise, read

TEXT, DATE, NUMBER, DURATION = (Field("f", kind) for kind in FIELD_TYPES)


def shown(field, raw):
    value = normalise(field, raw)
    return value and value.shown


def found(field, text, raw):
    return [text[start:end] for start, end, _ in find(field, text, read(field, raw))]


@pytest.mark.parametrize(
    "written",
    [
        *[
            "3rd of May, 2019",
            "May 3, 2019",
            "03MAY19",
            "the third day of May 2019",
            "3. Mai 2019",
            "3 de mayo de 2019",
        ],
        *[
            "2019-05-03T10:00:00",
            "03/05/2019",
            "3.5.19",
            "20190503",
            "2019年5月3日",
            "2019 May 3",
            "Section 4. May 3, 2019",
        ],
        *["3 May 19 10:30", "03/05/2019 - 10:30", "03 May 19 1530", "10:15 May 3, 19"],
        *["May 3rd of 2019", "INV 2018 - 03.05.2019"],
    ],
)
def test_a_date_is_the_same_however_it_is_written(written):
    assert shown(DATE, written) == "2019-05-03"


@pytest.mark.parametrize(
    ("field", "text"),
    [
        *((DATE, text) for text in ["May 12-14, 2019", "March 15, 30 days", "1 out of 10", "2 SET 12.00"]),
        (DATE, "3 May, 10 am"),
        *((NUMBER, text) for text in ["half a million", "two and a half million", "two point five", "2½"]),
        (NUMBER, "1 1/2"),
        *((DURATION, text) for text in ["(1) an affiliate or (2) an employee", "one-half (1/2) year"]),
    ],
)
def test_what_only_resembles_a_value_is_not_read_as_one(field, text):
    assert mentions(field, text) == []


def test_the_order_of_day_and_month_is_never_guessed():
    month_first = Field("f", "date", day_first=False)
    assert shown(month_first, "03/05/2019") == "2019-03-05"
    assert shown(month_first, "2019-05-03") == "2019-05-03"
    assert shown(month_first, "25/12/2018") is None
    assert shown(DATE, "12/25/2018") is None


def test_both_ends_of_a_range_are_found():
    assert [each.value.shown for each in mentions(DATE, "01/02/2019-28/02/2019")] == [
        "2019-02-01",
        "2019-02-28",
    ]
    assert [each.value.shown for each in mentions(NUMBER, "10-20")] == ["10", "20"]


@pytest.mark.parametrize(
    ("written", "number"),
    {
        "RM9.00": "9.00",
        "$1,234.50": "1234.50",
        "1.234,50 €": "1234.50",
        "1'234.50": "1234.50",
        "12,34,567": "1234567",
        "1,250": "1250",
        "-$5.59": "-5.59",
        **dict.fromkeys(["–5.59", "-RM5.59", "-US$5.59", "5.59-"], "-5.59"),
        **dict.fromkeys(["2.5 million", "$2.5M", "EUR 2,5 Mio.", "USD 2,500k", "25 lakh"], "2500000"),
        "3m": "3",
        **dict.fromkeys(["1.25050E+03", "１，２５０．５０"], "1250.50"),
        "($1,000.00)": "1000.00",
        "five thousand": "5000",
        "1.2.3": None,
        "3 or 4": None,
    }.items(),
)
def test_numbers(written, number):
    assert shown(NUMBER, written) == number


def test_the_decimal_mark_decides_only_what_the_digits_leave_open():
    comma = Field("f", "number", decimal_comma=True)
    assert [shown(comma, each) for each in ("1.250", "1 250,5", "12.50", 1.25)] == [
        "1250",
        "1250.5",
        "12.50",
        "1.25",
    ]


@pytest.mark.parametrize(
    "written",
    [
        "two (2) years",
        "24-month",
        "the second anniversary",
        "1 year and 12 months",
        "von zwei Jahren",
        "2 full years",
    ],
)
def test_durations(written):
    assert (
        normalise(DURATION, written).key
        == normalise(DURATION, "2 years").key
        != normalise(DURATION, "730 days").key
    )


@pytest.mark.parametrize(
    ("written", "same"),
    {
        "half a year": "6 months",
        "un (1) an": "12 months",
        **dict.fromkeys(
            ["a year and a half", "one and one-half years", "1 1/2 years", "1½ years"], "18 months"
        ),
    }.items(),
)
def test_halves_of_a_duration(written, same):
    assert [each.value.key for each in mentions(DURATION, written)] == [normalise(DURATION, same).key]


@given(
    st.dates(date(1900, 1, 1), date(2099, 12, 31)),
    st.sampled_from(["%d/%m/%Y", "%B %d, %Y", "%d %b %Y", "%Y.%m.%d"]),
)
def test_any_date_is_found(day, form):
    assert found(DATE, f"Signed {day:{form}}, in Oslo.", day.isoformat()) == [f"{day:{form}}"]


@given(st.decimals(-(10**9), 10**9, places=3), st.booleans())
def test_a_shown_number_reads_back_under_either_convention(number, comma):
    field = Field("f", "number", decimal_comma=comma)
    value = normalise(field, float(number))
    assert Decimal(value.key) == number
    assert normalise(field, value.shown).key == value.key


@given(
    st.sampled_from(FIELD_TYPES),
    st.text("0123456789 .,/-()aßﬁ²٣年\n", max_size=30),
    st.sampled_from(["", " May ", " years"]),
)
def test_whatever_a_span_says_can_be_found_again(kind, part, word):
    field, text = Field("f", kind), part + word + part
    finder = Finder(text)
    for start, end, value in mentions(field, text):
        assert 0 <= start < end <= len(text)
        assert (start, end) in [each[:2] for each in finder.find(field, value)]
    if whole := finder.value_at(field, 0, len(text)):
        assert read(field, whole.value.shown).key == whole.value.key


def test_text_is_found_despite_case_spacing_and_punctuation():
    text = "😀 Between STRAẞE &\nSons,  Inc. and Strasse and Sonsinc; not Hauptstrasse Sons Inc."
    assert found(TEXT, text, "Straße and Sons Inc.") == ["STRAẞE &\nSons,  Inc.", "Strasse and Sonsinc"]
    assert found(TEXT, "Arkansas, not Kansas", "kansas") == ["Kansas"]
    assert found(TEXT, "由北京公司签署", "北京公司") == ["北京公司"]


def test_a_number_is_not_found_inside_another_or_in_a_date():
    assert found(NUMBER, "19.00 9.005 9/12/2018 10:09 RM9.00", 9) == ["9.00"]


def test_a_value_of_another_type_is_sought_as_text():
    assert found(DURATION, "The term is Perpetual.", "perpetual") == ["Perpetual"]


def test_absent_is_not_unknown():
    assert known_values(NUMBER, [float("nan")]) is None
    assert [known_values(TEXT, each) for each in (None, [], "", " ", {"a": 1}, True)] == [
        (),
        (),
        None,
        None,
        None,
        None,
    ]


@pytest.mark.parametrize(
    ("given_values", "proposal"),
    [
        (["25/12/2018", "12/28/2017", "2019-05-03T00:00:00", "Friday, May 3, 2019"], ("date", False)),
        (["RM9.00", "$8.20", 12, "USD 5"], ("number", False)),
        (["3 years", "18 months"], ("duration", False)),
        (["INV-77", "INV-78"], ("text", False)),
        (["00123", "00124"], ("text", False)),
        (["12 High Street", "4 Mill Lane"], ("text", False)),
        ([["Ada", "Bo"], ["Cy"], None], ("text", True)),
        ([], ("text", False)),
    ],
)
def test_a_type_is_proposed(given_values, proposal):
    assert proposing.propose(given_values) == proposal


def test_the_order_is_settled_by_the_dates_or_else_by_the_known_values():
    assert proposing.day_first([DATE], [("12/25/2018 and 01/02/2019", {})]) is False
    assert proposing.day_first([DATE], [("01/02/2019", {"f": "2019-01-02"})]) is False
    assert proposing.day_first([DATE], [("01/02/2019", {"f": "2019-02-01"})]) is True
    assert proposing.day_first([DATE], [("01/02/2019", {"f": "01/02/2019"})]) is None
