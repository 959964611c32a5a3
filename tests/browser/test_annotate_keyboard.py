"""Working with keys alone."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.screen import Case, Desk

MEETING = Case(
    "Ada Lovelace met the Bank of England in New York on Monday",
    suggestions=[("Ada Lovelace", "PER", 0.97), ("Bank", "ORG", 0.41), ("New York", "PER", 0.7)],
    alternatives=[("Bank of England", "ORG", 0.35), ("New York", "LOC", 0.25)],
)


def press_on_layout(desk, key, code, modifiers=0):
    """Playwright's own keyboard is a US one."""
    devtools = desk.page.context.new_cdp_session(desk.page)
    for kind in ("keyDown", "keyUp"):
        event = {"type": kind, "key": key, "code": code, "modifiers": modifiers}
        devtools.send("Input.dispatchKeyEvent", event)


def test_a_whole_sitting_needs_no_mouse(server, new_page):
    page = new_page()
    page.add_init_script("addEventListener('pointerdown', () => { throw new Error('a mouse was used') })")
    desk = Desk(server, page, MEETING, "Skip this one", "What is this?", "Bo saw Bo")

    assert desk.focus == "Bank"
    desk.press("q", "Tab", "2", "Enter")
    desk.expect_document(1)
    desk.settle().press("s")
    desk.expect_document(2)
    desk.settle().press("c", *"Odd", "Enter")
    desk.expect_document(3)
    desk.settle().press("ArrowRight", "1", "a")
    desk.submit()
    for position in (3, 2, 1, 0):
        desk.press("b")
        desk.expect_document(position)
    desk.press("ArrowRight", "Delete")
    desk.submit()

    assert desk.saved(0) == [("Bank of England", "ORG"), ("New York", "LOC")]
    assert [review.status for review in desk.reviews(1)] == ["skipped"]
    assert [(review.status, review.comment) for review in desk.reviews(2)] == [("flagged", "Odd")]
    assert desk.saved(3) == [("Bo", "PER"), ("Bo", "PER")]


def test_enter_accepts_the_suggestions_and_no_alternative(server, new_page):
    desk = Desk(server, new_page(), MEETING, "The next")
    desk.submit()
    desk.expect_document(1)
    assert desk.saved() == [("Ada Lovelace", "PER"), ("Bank", "ORG"), ("New York", "PER")]
    assert {detail.origin for detail in desk.reviews()[0].spans.values()} == {"model"}


def test_one_key_makes_each_correction_and_one_undoes_it(server, new_page):
    desk = Desk(server, new_page(), MEETING)
    before = desk.suggestions
    desk.press("u", "u")
    for key, result in [
        ("2", [("Ada Lovelace", "LOC")]),
        ("j", [("Lovelace", "PER")]),
        ("k", [("Ada", "PER")]),
        ("l", [("Ada Lovelace met", "PER")]),
        ("Shift+ArrowRight", [("Ada Lovelace met", "PER")]),
        ("Shift+K", [("Ada Lovelac", "PER")]),
        ("Space", [("Ada Lovelace", "PER")]),
        ("Delete", []),
    ]:
        desk.press(key)
        assert (desk.phrases(desk.spans), desk.suggestions) == (result, before[1:]), key
        desk.press("z")
        assert (desk.spans, desk.suggestions, desk.focus) == ([], before, "Ada Lovelace"), key
    desk.press("Tab", "h", "h", "Control+z", "Control+z", "y")
    assert desk.phrases(desk.spans) == [("the Bank", "ORG")]


def test_confirming_or_removing_a_suggestion_goes_on_to_the_next(server, new_page):
    desk = Desk(server, new_page(), MEETING)
    desk.press("x", "Space", "x")
    assert (desk.phrases(desk.spans), desk.suggestions) == ([("New York", "PER")], [])


def test_an_alternative_replaces_the_suggestion_that_it_competes_with(server, new_page):
    desk = Desk(server, new_page(), MEETING)
    expect(desk.tag(desk.find("New York", "LOC"))).to_have_text("WLOC25%")
    desk.press("q", "w")
    assert desk.alternatives == []
    desk.submit()
    review = desk.reviews()[0]
    assert [detail.origin for _, detail in sorted(review.spans.items())] == [
        "model",
        "alternative",
        "alternative",
    ]
    assert [MEETING.text[start:end] for start, end, _ in review.rejected] == ["Bank", "New York"]


def test_three_keys_reach_any_word_of_a_paragraph(server, new_page):
    text = " ".join(f"w{number}" for number in range(150))
    desk = Desk(server, new_page(), text)
    desk.press("f")
    expect(desk.page.locator("#hints kbd")).to_have_count(150)
    desk.press("Escape")
    for word in list(re.finditer(r"\w+", text))[::37]:
        assert desk.jump_to(word.start()) <= 3
        assert desk.focus == word.group()
    desk.jump_to(text.index("w146"), "t")
    desk.press("3")
    assert desk.phrases(desk.spans) == [("w146 w147 w148", "ORG")]


def test_arrows_move_by_word_and_by_line(server, new_page):
    desk = Desk(server, new_page(), "one two\n\nsix ten")
    visited = []
    for key in ("Right", "Right", "Down", "Left", "Up", "Up", "Left"):
        desk.press(f"Arrow{key}")
        visited.append(desk.focus)
    assert visited == ["one", "two", "ten", "six", "one", "one", "one"]


def test_tab_circles_the_spans_until_escape_frees_it(server, new_page):
    desk = Desk(server, new_page(), MEETING)
    desk.press("Tab", "Tab")
    assert desk.focus == "Ada Lovelace"
    desk.press("ArrowRight", "Shift+Tab", "Shift+Tab")
    assert desk.focus == "New York"
    desk.press("Escape", "Tab", "Tab")
    expect(desk.page.get_by_role("button", name="Skip")).to_be_focused()
    desk.submit()
    assert [review.status for review in desk.reviews()] == ["skipped"]


def test_fifty_labels_are_filtered_by_typing(server, new_page):
    names = [f"kind {number}" for number in range(48)] + ["Société", "Société mère"]
    desk = Desk(server, new_page(), "Acme owns Zenith", names=names)
    desk.press("ArrowRight", "r", *"socie")
    expect(desk.page.get_by_role("option")).to_have_text(["Société", "Société mère"])
    desk.press("ArrowDown", "Enter", "ArrowRight", "ArrowRight", "0")
    assert desk.phrases(desk.spans) == [("Acme", "Société mère"), ("Zenith", "kind 9")]
    assert desk.reviews() == []


@pytest.mark.parametrize(
    ("second_label", "left_edge", "undo", "question_mark"),
    [
        pytest.param(("é", "Digit2"), ("h", "KeyH"), ("z", "KeyW"), ("?", "KeyM"), id="French"),
        pytest.param(("2", "Digit2"), ("р", "KeyH"), ("я", "KeyZ"), ("?", "Digit7"), id="Russian"),
    ],
)
def test_keys_work_on_other_layouts(server, new_page, second_label, left_edge, undo, question_mark):
    desk = Desk(server, new_page(), MEETING)
    for key in (second_label, left_edge, left_edge, undo):
        press_on_layout(desk, *key)
    assert desk.phrases(desk.spans) == [("the Bank", "LOC")]
    press_on_layout(desk, *question_mark, modifiers=8)  # Shift
    expect(desk.page.get_by_role("dialog", name="Keys")).to_contain_text("Label every occurrence")


@pytest.mark.parametrize("opening", [(), ("c",), ("Escape", "Tab")], ids=["text", "comment", "button"])
def test_a_held_enter_submits_one_document(server, new_page, opening):
    desk = Desk(server, new_page(), "First", "Second", "Third")
    desk.press(*opening)
    for _ in range(4):
        desk.page.keyboard.down("Enter")  # All but the first are repeats.
        desk.settle()
    desk.expect_document(1)
    assert [len(desk.reviews(position)) for position in range(3)] == [1, 0, 0]


def test_one_key_labels_every_whole_occurrence_as_one_step(server, new_page):
    desk = Desk(server, new_page(), "Paris is not Parisian, paris or OldParis.\nParis's heart is (Paris)")
    desk.press("ArrowRight", "2", "a")
    assert [start for start, _, _ in desk.spans] == [0, 42, 60]
    expect(desk.page.get_by_role("status")).to_have_text("Labelled 3 occurrences as LOC.")
    desk.press("z")
    assert desk.spans == [(0, 5, "LOC")]


def test_a_long_document_opens_at_its_top_and_scrolls_to_the_focus(server, new_page):
    text = "Ada begins.\n" + "Nothing here.\n" * 300 + "Zed ends."
    desk = Desk(server, new_page(), Case(text, [("Ada", "PER", 0.9), ("Zed", "PER", 0.4)]))
    assert desk.focus == "Ada"
    expect(desk.page.locator("#below")).to_contain_text("of the text is below, with 1 suggestion")
    desk.press("u")
    expect(desk.tag(desk.find("Zed", "PER"))).to_be_in_viewport()
    expect(desk.page.locator("#below")).to_be_empty()
    desk.submit()
    assert desk.saved() == [("Ada", "PER"), ("Zed", "PER")]
