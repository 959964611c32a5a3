"""Working with a mouse or a finger."""

import pytest
from playwright.sync_api import expect

from tests.browser.screen import Case, Desk, Point

TEXT = "Ada Lovelace met the Bank of England in Oslo"
SUGGESTED = Case(TEXT, [("Bank", "ORG", 0.5), ("Oslo", "LOC", 0.9)], [("Ada", "PER", 0.3)])


def handle(desk, edge):
    box = desk.page.locator(f'.handle[data-edge="{edge}"]').bounding_box()
    return Point(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def swipe(desk, start, end):
    devtools = desk.page.context.new_cdp_session(desk.page)
    for step in range(7):
        point = {
            axis: first + (last - first) * step / 6
            for axis, first, last in zip("xy", start, end, strict=True)
        }
        kind = "touchMove" if step else "touchStart"
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_a_drag_in_either_direction_snaps_to_words_and_takes_the_first_label(server, new_page):
    desk = Desk(server, new_page(), TEXT)
    desk.drag(desk.point(1), desk.point(6))
    desk.drag(desk.point(TEXT.index("gland")), desk.point(TEXT.index("ank")))
    assert desk.phrases(desk.spans) == [("Ada Lovelace", "PER"), ("Bank of England", "PER")]


def test_a_double_click_labels_a_word_with_the_label_clicked_before(server, new_page):
    desk = Desk(server, new_page(), SUGGESTED)
    desk.page.get_by_role("button", name="LOC").click()
    desk.page.mouse.dblclick(*desk.point(TEXT.index("gland")))
    desk.page.get_by_role("button", name="PER").click()
    desk.page.mouse.dblclick(*desk.point(5))
    assert desk.phrases(desk.spans) == [("Lovelace", "PER"), ("England", "LOC")]
    assert desk.phrases(desk.suggestions) == [("Bank", "ORG"), ("Oslo", "LOC")]


@pytest.mark.parametrize("modifier", ["Alt", "Shift"])
def test_a_modifier_gives_single_characters_with_their_accents(server, new_page, modifier):
    desk = Desk(server, new_page(), "Decafe\u0301ination")
    desk.page.keyboard.down(modifier)
    desk.drag(desk.point(2), desk.point(5))
    assert desk.phrases(desk.spans) == [("cafe\u0301", "PER")]


def test_a_click_selects_and_either_edge_can_be_dragged(server, new_page):
    desk = Desk(server, new_page(), SUGGESTED)
    desk.page.mouse.click(*desk.point(TEXT.index("slo")))
    assert (desk.focus, desk.spans) == ("Oslo", [])
    desk.tag(desk.find("Bank", "ORG")).click()
    desk.drag(handle(desk, "end"), desk.point(TEXT.index("gland")))
    desk.drag(handle(desk, "start"), desk.point(TEXT.index("he")))
    desk.page.get_by_role("button", name="LOC").click()
    assert desk.phrases(desk.spans) == [("the Bank of England", "LOC")]


def test_tags_take_alternatives_and_remove_spans(server, new_page):
    desk = Desk(server, new_page(), SUGGESTED, "Second", "Third")
    desk.tag(desk.find("Ada", "PER")).click()
    bank = desk.tag(desk.find("Bank", "ORG"))
    bank.hover()
    bank.get_by_title("Remove").click()
    desk.page.get_by_role("button", name="Accept").dblclick()
    desk.settle().expect_document(1)
    assert desk.saved() == [("Ada", "PER"), ("Oslo", "LOC")]


def test_a_finger_draws_resizes_selects_and_scrolls(server, new_page):
    page = new_page(has_touch=True, is_mobile=True, viewport={"width": 820, "height": 1180})
    desk = Desk(server, page, TEXT, "more\n" * 60)
    swipe(desk, desk.point(TEXT.index("Bank")), desk.point(TEXT.index("of") + 1))
    expect(desk.tag(desk.find("Bank of", "PER"))).to_be_visible()
    swipe(desk, handle(desk, "end"), desk.point(TEXT.index("gland")))
    expect(desk.tag(desk.find("Bank of England", "PER"))).to_be_visible()
    page.touchscreen.tap(*desk.point(TEXT.index("slo")))
    page.get_by_role("button", name="LOC").tap()
    expect(desk.tag(desk.find("Oslo", "LOC"))).to_be_visible()
    page.get_by_role("button", name="Accept").tap()
    desk.expect_document(1)
    assert desk.settle().saved() == [("Bank of England", "PER"), ("Oslo", "LOC")]

    swipe(desk, Point(60, 600), Point(60, 300))
    expect(page.locator("#scroller")).not_to_have_js_property("scrollTop", 0)
    assert desk.spans == []
