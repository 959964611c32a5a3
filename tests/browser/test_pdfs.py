"""PDFs in the browser: upload, pages beside the text, Field review and Try it."""

import random
import re

import pytest
from playwright.sync_api import expect

from spanloop.fields import reviewing
from tests.browser.screen import Screen
from tests.pdf_files import FIRST_LINE, HEIGHT, LEADING, LEFT, WIDTH, locked_pdf, make_pdf
from tests.projects import ask, make_project, stored_documents
from tests.services import wait_for

TRAINING = 240_000
SHOPS = ["Acme Tools", "Bolt Bakery", "Corner Books", "Delta Foods", "Evans Dairy", "Frost Garden"]


def receipt(number):
    chance = random.Random(number)
    shop, total = chance.choice(SHOPS), f"{chance.randint(10, 99)}.{chance.randint(10, 99)}"
    text = f"{shop}\nReceipt {number}\nTotal: {total}\nCash: 100.00\nThank you"
    return shop, total, make_pdf(text)


def as_file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def line_of(highlight, paper):
    """The number of the line, from 0, that a highlight lies on, and how far in it starts, in points."""
    box, page = highlight.bounding_box(), paper.bounding_box()
    down = (box["y"] + box["height"] / 2 - page["y"]) / page["height"] * HEIGHT
    return round((down - (HEIGHT - FIRST_LINE - 3)) / LEADING), (box["x"] - page["x"]) / page[
        "width"
    ] * WIDTH - LEFT


def upload(page, server, project, files, sheets=()):
    page.goto(f"{server.url}/projects/{project.name}/upload")
    page.get_by_label("Files", exact=True).set_input_files(files)
    page.get_by_label("Known values").set_input_files(sheets)
    page.get_by_role("button", name="Upload").click()


def test_spans_are_highlighted_in_place_on_the_pages(server, new_page):
    page, project = new_page(), make_project(server.site)
    server.sign_in(page)
    long = make_pdf(*["Nothing here\n" * 30] * 5, "First line\nOslo is wet")
    upload(page, server, project, [as_file("long.pdf", long), as_file("locked.pdf", locked_pdf())])
    expect(page.get_by_text("locked.pdf: this PDF is encrypted")).to_be_visible()
    page.get_by_label("Labels, with commas").fill("LOC")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("#imports")).to_contain_text("Refused locked.pdf")
    page.get_by_role("link", name="Start annotating").click()
    Screen(page).settle()

    papers = page.locator(".paper")
    expect(papers.first.locator("canvas")).to_be_visible()
    expect(papers.last.locator("canvas")).to_have_count(0)
    papers.last.scroll_into_view_if_needed()
    expect(papers.last.locator("canvas")).to_be_visible()
    scale = papers.last.bounding_box()["width"] / WIDTH
    papers.last.click(position={"x": (LEFT + 10) * scale, "y": (HEIGHT - FIRST_LINE + LEADING - 3) * scale})
    expect(papers.last.locator(".focus")).to_have_count(1)
    page.keyboard.press("1")
    assert line_of(papers.last.get_by_title("LOC").first, papers.last) == pytest.approx((1, 0), abs=2.5)
    page.keyboard.press("Enter")
    expect(page.locator("#pages")).to_be_hidden()
    wait_for(lambda: stored_documents(server.site, project)[0].reviews)
    [document] = stored_documents(server.site, project)
    assert [document.text[span.start : span.end] for span in document.final.known.spans] == ["Oslo"]


def test_from_pdfs_and_a_sheet_to_answers_that_are_tried_and_reviewed(server, new_page):
    page, project = new_page(), make_project(server.site)
    address = f"{server.url}/projects/{project.name}"
    server.sign_in(page)
    receipts = {f"{number}.pdf": receipt(number) for number in range(34)}
    rows = [f"{name},{shop},{total}" for name, (shop, total, _) in list(receipts.items())[:30]]
    sheet = as_file("known.csv", "\n".join(["file,shop,total", *rows]).encode())
    upload(page, server, project, [as_file(name, each[2]) for name, each in receipts.items()], [sheet])
    expect(page.get_by_text("Known values of shop, total")).to_be_visible()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("#imports")).to_contain_text("30 of 30")
    page.goto(f"{address}/models")
    page.get_by_role("button", name="Retrain now").click()
    expect(page.get_by_role("heading", name="Model 1 is live")).to_be_visible(timeout=TRAINING)

    page.goto(f"{address}/try")
    _, total, content = receipt(99)
    page.get_by_label("Drop a PDF").set_input_files(as_file("new.pdf", content))
    page.locator("#answers").get_by_role("button", name=total).click(timeout=TRAINING)
    expect(page.locator(".paper canvas")).to_be_visible()
    assert line_of(page.locator(".paper .focus"), page.locator(".paper"))[0] == 2
    page.get_by_label("Drop a PDF").set_input_files(as_file("locked.pdf", locked_pdf()))
    expect(page.get_by_role("alert")).to_contain_text("locked.pdf: this PDF is encrypted")
    page.get_by_label("Or paste text").fill("😀 <b>Acme Tools</b>\nReceipt 7\nTotal: 31.40\nCash: 100.00")
    page.get_by_role("button", name="Try this text").click()
    expect(page.locator("#whole-text mark", has_text="total").first).to_have_text("31.40total")
    expect(page.locator("#whole-text")).to_contain_text("<b>")

    wait_for(lambda: ask(server.site, reviewing.count_open, project.id))
    page.goto(f"{address}/field-review")
    expect(page.locator(".paper canvas")).to_be_visible()
    name = page.locator("#document-name").inner_text()
    page.keyboard.press("0")
    expect(page.locator(".question.current mark").first).to_have_text(receipts[name][1])
    page.keyboard.press("t")
    page.keyboard.type("a lot\n")
    expect(page.get_by_role("alert")).to_contain_text("a lot")
    page.keyboard.press("Escape")
    page.keyboard.press("1")
    expect(page.locator("#message")).to_contain_text("Saved total")
    expect(
        page.locator("#document-name").filter(visible=True, has_text=re.compile(f"^{name}$"))
    ).to_have_count(0)
    [document] = [each for each in stored_documents(server.site, project) if each.meta["file"] == name]
    assert document.fields == {"shop": None, "total": receipts[name][1]}
    assert not document.reviews
    page.keyboard.press("b")
    expect(page.locator(".question .badge")).to_have_text(["✓ known", "✓ known"])
