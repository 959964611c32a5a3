"""Attribute values, and a comment without a flag."""

from playwright.sync_api import expect

from tests.browser.screen import Case, Desk

TEXT = "Good soup but rude staff in Oslo"
TONE = ["tone=good,bad,flat"]


def saved_tones(desk):
    text = desk.documents[0].text
    spans = desk.reviews()[-1].spans
    return {
        text[span.start : span.end]: (detail.attributes or {}).get("tone") for span, detail in spans.items()
    }


def test_one_key_mends_the_least_certain_value_and_the_others_are_accepted(server, new_page):
    suggestions = [("soup", "PER", 0.7), ("staff", "PER", 0.9)]
    values = {"soup": ("tone", "good", 0.95), "staff": ("tone", "good", 0.5)}
    desk = Desk(server, new_page(), Case(TEXT, suggestions, values=values), "Next", attributes=TONE)
    assert desk.focus == "staff"
    expect(desk.tag(desk.find("staff", "PER"))).to_contain_text("good 50%")
    desk.press("i", "l", "2")  # its value goes with it through other edits
    expect(desk.page.get_by_role("button", name="bad")).to_have_attribute("aria-pressed", "true")
    desk.reload().submit()
    assert saved_tones(desk) == {"soup": "good", "staff in": "bad"}

    desk.press("b")
    desk.expect_document(0)
    desk.press("ArrowRight", "ArrowRight", "g")
    expect(desk.tag(desk.find("soup", "PER"))).to_contain_text("tone?")
    desk.submit()
    assert saved_tones(desk) == {"soup": None, "staff in": "bad"}


def test_spans_without_values_take_one_key_or_click_each(server, new_page):
    desk = Desk(
        server, new_page(), Case(TEXT, [("soup", "PER", 0.7), ("staff", "PER", 0.9)]), attributes=TONE
    )
    desk.press("g", "o", "z", "i")
    desk.jump_to(TEXT.index("Oslo"))
    desk.page.get_by_role("button", name="flat").click()
    desk.submit()
    assert saved_tones(desk) == {"soup": "good", "staff": "bad", "Oslo": "flat"}


def test_a_comment_needs_no_flag(server, new_page):
    desk = Desk(server, new_page(), Case(TEXT, [("Oslo", "LOC", 0.9)]))
    expect(desk.page.locator("#values")).to_be_hidden()
    desk.press("c")
    desk.page.keyboard.insert_text("Is soup a thing?")
    desk.page.get_by_role("button", name="Accept with this comment").click()
    desk.settle()
    [review] = desk.reviews()
    assert (review.status, review.comment, desk.saved()) == ("done", "Is soup a thing?", [("Oslo", "LOC")])
