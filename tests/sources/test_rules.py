"""Word lists, regular expressions and cue rules, and the files that they come in."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanloop.errors import InputError
from spanloop.fields.values import Field
from spanloop.sources import expressions, rule_files
from spanloop.sources.definitions import Cue, Expression, Teacher, WordList, draft_from
from spanloop.sources.field_rules import rule_answer, rule_reader
from spanloop.sources.mapping import settled
from spanloop.sources.rules import matcher
from spanloop.spans import Span, fit_to_text

RUNAWAY = "(a|aa)+$"


def marked(rule, text):
    return [text[start:end] for start, end in matcher(rule)(text)]


def test_a_word_list_marks_whole_words_and_the_longest_phrase():
    rule = WordList(entries=["New York", "new york times", "B", "北京", "Café d'Or", "Straße"])
    text = "NEW\nYORK, New York Times, B52, Yorkshire, 去北京了, Cafe\u0301 d’Or, STRASSE"
    assert marked(rule, text) == ["NEW\nYORK", "New York Times", "北京", "Cafe\u0301 d’Or", "STRASSE"]
    assert marked(WordList(entries=["US"], match_case=True), "us and US") == ["US"]


def test_a_list_of_a_hundred_thousand_finds_each_entry():
    entries = [f"part {number} b" for number in range(100_000)]
    assert marked(WordList(entries=entries), " and ".join([*entries[::20], "part 100000 b"])) == entries[::20]


def test_an_expression_marks_its_group_without_whitespace_and_never_nothing():
    assert marked(Expression(expression=r"No\.(?P<span>\s*\d+)"), "No. 12, no. 13") == ["12"]
    assert marked(Expression(expression=r"x*|(?P<other>y)", match_case=False), "a X b") == ["X"]
    assert marked(Expression(expression=r"a|(?P<span>b)"), "ab") == ["b"]


def test_a_runaway_expression_is_stopped(monkeypatch):
    monkeypatch.setattr(expressions, "_SECONDS", 0.05)
    with pytest.raises(InputError, match="time limit"):
        marked(Expression(expression=RUNAWAY), "a" * 80 + "b")
    reader = rule_reader([{"kind": "regex", "expression": each} for each in (RUNAWAY, "b")], Field("x"))
    assert reader("a" * 80 + "b") == [(80, 81)]


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("(a", "can't be read"),
        ("(a{9999}){9999}", "repeats too much"),
        ("(" * 30 + "a" + ")+" * 30, "repeats"),
    ],
)
def test_an_expression_that_cannot_be_compiled_safely_is_refused(expression, cause):
    with pytest.raises(InputError, match=cause):
        Expression(expression=expression)


def test_many_small_counts_are_no_runaway():
    assert marked(Expression(expression="-".join([r"[\d)]{4}"] * 12)), "-".join(["1234"] * 12))


def test_a_cue_marks_the_nearest_value_within_reach():
    rule = Cue(cues=["closing date:"], types=["date"], entries=["to be agreed"], within=12)
    text = "1 May 2019. Closing  date: on 3 May 2019 or 4 May 2019. CLOSING DATE: To be agreed."
    assert marked(rule, text) == ["3 May 2019", "To be agreed"]
    assert marked(rule, "Closing date:" + " " * 12 + "3 May 2019") == ["3 May 2019"]
    assert marked(rule, "Closing date:" + " " * 13 + "3 May 2019") == []


def test_a_date_may_have_its_day_or_its_month_first():
    text = "due 12/28/2017, paid 01/02/2018; due 28/12/2017"
    assert marked(Cue(cues=["due"], types=["date"]), text) == ["12/28/2017", "28/12/2017"]


def test_a_cue_can_follow_its_value():
    assert marked(Cue(cues=["EUR"], side="before", types=["number"], within=1), "3 of 12.50 EUR 7") == [
        "12.50"
    ]


def test_a_cue_can_mark_a_line():
    text = "Acme Ltd \r\nVAT 1\nSeller: Ada Byron \r\nSeller\n  Bo Li\nend"
    assert marked(Cue(cues=["seller"], types=["line"]), text) == ["Ada Byron", "Bo Li"]
    assert marked(Cue(cues=["VAT", "Li"], side="before", types=["line"]), text) == ["Acme Ltd", "Bo"]


@given(st.text("ab1 :\n.é\0", max_size=40), st.sampled_from(["after", "before"]))
def test_what_a_rule_marks_fits_its_text_and_never_overlaps(text, side):
    for rule in (
        WordList(entries=["a", "a b", "1.", "é"]),
        Expression(expression=r"\s*b*\s?"),
        Cue(cues=["a", ":"], side=side, types=["number", "line"], entries=["b"], within=3),
    ):
        places = matcher(rule)(text)
        assert all(fit_to_text(Span(*place, ""), text)[:2] == place for place in places)
        edges = [edge for place in places for edge in place]
        assert edges == sorted(edges)


def test_rules_alone_answer_a_field_by_their_votes():
    field = Field("total", "number")
    rules = [Cue(cues=cues, types=["number"]).model_dump() for cues in (["total"], ["due"])]
    reader = rule_reader(rules, field)
    assert rule_answer(reader, field, "Total 3 items. Total 9.00, due 9").first[0].value == "9.00"
    assert rule_answer(reader, field, "Thank you").first[0].value is None


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.txt", "\ufeffOslo\r\n\r\n  Malmö, Sweden \r\nOslo".encode()),
        ("a.txt", "Oslo\rMalmö, Sweden\r".encode("utf-16")),
        ("a.CSV", 'Oslo,\r\n,\r\n"Malmö, Sweden",\r\n'.encode()),
        ("a.csv", "sep=;\r\nOslo\r\nMalmö, Sweden".encode()),
        ("a.csv", "Oslo;;\r\n;;\r\nMalmö, Sweden;;\r\n".encode()),
    ],
)
def test_a_list_reads_alike_however_it_was_saved(name, data):
    assert rule_files.entries_in(rule_files.decoded(data, name), name) == ["Oslo", "Malmö, Sweden"]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.txt", "Malmö".encode("cp1252"), "a.txt is not UTF-8"),
        ("a.txt", b"Oslo\nBergen\tLOC", "a.txt:2: .*several columns"),
        ("a.csv", b"Oslo,LOC", "a.csv:1: .*several columns"),
        ("a.csv", b"Oslo;LOC", "a.csv:1: .*several columns"),
    ],
)
def test_a_file_that_is_no_list_is_refused(name, data, cause):
    with pytest.raises(InputError, match=cause):
        rule_files.entries_in(rule_files.decoded(data, name), name)


def test_a_pattern_file_is_lines_or_an_array_and_a_fault_names_its_line():
    line = '{"label": "LOC", "pattern": "Oslo", "id": "oslo"}'
    assert rule_files.patterns_in(f"{line}\n\n{line}") == rule_files.patterns_in(f"[{line},\n{line}]")
    with pytest.raises(InputError, match=r"p\.jsonl:2: pattern: Field required"):
        rule_files.patterns_in(f'{line}\n{{"label": "LOC"}}', "p.jsonl")


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"definition": {"kind": "words", "entries": [" "]}, "label": "A"}, "list is empty"),
        ({"definition": {"kind": "words", "entries": ["a"]}}, "one label"),
        ({"definition": {"kind": "cue", "cues": ["a"]}, "label": "A"}, "what the cue rule marks"),
        ({"definition": {"kind": "cue", "cues": ["a"], "within": -1}, "label": "A"}, "within"),
        ({"definition": {"kind": "spacy", "model": "m"}, "label": "A"}, "labels of its own"),
    ],
)
def test_a_faulty_draft_says_what_to_mend(values, cause):
    with pytest.raises(InputError, match=cause):
        draft_from(values)


def test_a_teachers_labels_go_by_name_and_numeric_ones_only_when_asked_for():
    own, teacher = ["DATE", "GPE", "NORP", "PERSON"], Teacher(kind="spacy", model="m")
    assert settled(teacher, own, {}, ["per", "Location", "DATE"]) == {"GPE": "Location", "PERSON": "per"}
    assert list(settled(teacher, own, {}, [])) == ["GPE", "NORP", "PERSON"]
    assert settled(Teacher(kind="spacy", model="m", numeric=True), own, {}, ["DATE"]) == {"DATE": "DATE"}
    wanted = rule_files.mapping_in(["DATE = when, GPE"])
    assert settled(teacher, own, wanted, ["PERSON"]) == {"DATE": "when", "GPE": "GPE"}
    with pytest.raises(InputError, match=r"no label 'PER'\. Its labels are: DATE, GPE"):
        settled(teacher, own, {"PER": "PER"}, [])
    with pytest.raises(InputError, match="Map them"):
        settled(teacher, own, {}, ["DRUG"])
