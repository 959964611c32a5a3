"""How text and spans are shown, and that offsets are exact in any script."""

from itertools import combinations

import pytest
from playwright.sync_api import expect

from spanloop.store import projects
from tests.browser.screen import Case, Desk

# Each text holds a phrase that the model suggests, and one to draw.
AWKWARD = {
    "emoji": ("😀😀 Ada 🎉 met Bo 😀", "Ada", "Bo"),
    "joined emoji": ("👩‍👩‍👧‍👦 Ada 🇳🇴👩🏽‍🚀 met Bo", "👩🏽‍🚀", "met Bo"),
    "combining marks": ("Cafe\u0301 Zoe\u0308 met Rene\u0301e there", "Zoe\u0308", "Rene\u0301e"),
    "CRLF": ("One\r\n\r\nAda met\r\nBo Li\r\n", "Ada", "met\r\nBo"),
    "Arabic": ("😀 زار مُحَمَّد مدينة القاهرة الجديدة أمس", "مُحَمَّد", "القاهرة الجديدة"),
    "Hebrew": ("ביקור של יוסי ב-IBM בתל אביב היום", "יוסי", "IBM בתל אביב"),
    "Chinese": ("𠮷野家在北京大学附近", "𠮷野家", "北京大学"),
    "Thai": ("ฉันรักแมวที่เชียงใหม่มาก", "แมว", "เชียงใหม่"),
}
MARKUP = "<script>throw 1</script><img src=x onerror='throw 2'>"


def boxes(locator):
    return [part.bounding_box() for part in locator.all()]


def collide(first, second):
    return all(
        first[side] + 1 < second[side] + second[size] and second[side] + 1 < first[side] + first[size]
        for side, size in (("x", "width"), ("y", "height"))
    )


@pytest.mark.parametrize(("text", "suggested", "drawn"), AWKWARD.values(), ids=AWKWARD)
def test_offsets_are_exact_and_no_character_moves(server, new_page, text, suggested, drawn):
    desk = Desk(server, new_page(), Case(text, [(suggested, "PER", 0.9)]))
    x, y = desk.point(text.index(suggested))
    [tint] = boxes(desk.page.locator(".tint"))
    assert collide(tint, {"x": x - 2, "y": y - 2, "width": 4, "height": 4})

    places = [desk.point(offset) for offset in range(len(text))]
    desk.draw(*desk.find(drawn)[:2], "LOC")
    assert [desk.point(offset) for offset in range(len(text))] == places

    expected = {desk.find(suggested, "PER"), desk.find(drawn, "LOC")}
    desk.submit()
    assert set(desk.reviews()[0].spans) == expected
    desk.press("b")
    desk.expect_document(0)
    assert set(desk.spans) == expected


def test_right_to_left_words_keep_their_order_and_keys_follow_the_eye(server, new_page):
    text = "אחת שתיים שלוש ארבע"
    desk = Desk(server, new_page(), Case(text, [("שתיים", "PER", 0.5), ("שלוש", "LOC", 0.9)]))
    across = [desk.point(offset).x for offset in range(len(text))]
    assert across == sorted(across, reverse=True)
    desk.press("h")
    assert desk.focus == "שתיים שלוש"
    desk.press("ArrowLeft")
    assert desk.focus == "ארבע"


def test_line_breaks_and_runs_of_spaces_show(server, new_page):
    text = "a b     c\nd\re\r\n\r\nf"
    desk = Desk(server, new_page(), text)
    a, b, c, d, e, f = (desk.point(text.index(letter)) for letter in "abcdef")
    assert c.x - b.x > 2 * (b.x - a.x)
    assert a.y == c.y < d.y < e.y
    assert f.y - e.y > e.y - d.y


def test_nested_and_crossing_spans_each_show_their_label(server, new_page):
    desk = Desk(server, new_page(), "the Bank of New York Times")
    wanted = [("Bank of New York", "ORG"), ("New York", "LOC"), ("New York Times", "ORG"), ("York", "PER")]
    for phrase, label in wanted:
        desk.draw(*desk.find(phrase)[:2], label)
    tags = desk.page.locator(".tag")
    assert sorted(tags.all_inner_texts()) == ["LOC", "ORG", "ORG", "PER"]
    assert not any(collide(*pair) for pair in combinations(boxes(tags), 2))
    desk.submit()
    assert desk.saved() == wanted


def test_making_room_for_a_nested_span_keeps_the_place_in_a_long_paragraph(server, new_page):
    text = "filler " * 3000 + "New York " + "filler " * 3000
    desk = Desk(server, new_page(), Case(text, [("New York", "LOC", 0.9)]))
    york = desk.find("York", "PER")
    desk.draw(*york[:2])
    expect(desk.tag(york)).to_be_in_viewport()


def test_suggestions_differ_by_more_than_colour_and_ghosts_are_few(server, new_page):
    names = ["Bo", "Cy", "Di", "Ed", "Flo"]
    alternatives = [(name, "PER", 0.4 - rank / 20) for rank, name in enumerate(names)]
    desk = Desk(server, new_page(), Case("Ada met " + ", ".join(names), [("Ada", "PER", 0.62)], alternatives))
    assert [phrase for phrase, _ in desk.phrases(desk.alternatives)] == ["Bo", "Cy", "Di"]
    expect(desk.page.locator(".ghost .bracket").first).to_have_css("border-bottom-style", "dotted")

    line, tag = desk.page.locator(".span:not(.ghost) .bracket"), desk.tag(desk.find("Ada", "PER"))
    expect(tag).to_have_text("PER62%")
    expect(line).to_have_css("border-bottom-style", "dashed")
    desk.press("Space")
    expect(tag).to_have_text("PER")
    expect(line).to_have_css("border-bottom-style", "solid")


def test_markup_stays_text_everywhere(server, new_page):
    page = new_page()
    desk = Desk(server, page, Case(MARKUP, meta={MARKUP: MARKUP}), names=[MARKUP])
    with server.site.database.write() as connection:
        projects.change(connection, desk.project.id, guidelines=MARKUP)
    desk.reload().draw(0, len(MARKUP), MARKUP)
    desk.press("c")
    page.keyboard.insert_text(MARKUP)
    desk.submit()
    desk.press("b")
    desk.expect_document(0)
    desk.press("ArrowRight", "Tab", "r")
    for part in (
        "#text",
        ".tag",
        "#labels",
        "#label-matches",
        "#focus",
        "#meta",
        "#guidelines",
        "#document-notes",
    ):
        expect(page.locator(part)).to_contain_text(MARKUP)
    expect(page.locator("main script, main img")).to_have_count(0)
