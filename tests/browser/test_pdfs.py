"""PDFs in the browser: upload, pages beside the text, Field review and Try it."""

import io
import json
import random
from itertools import count, islice

import openpyxl
import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

import spanloop
from spanloop.cli import main
from spanloop.fields import reviewing
from spanloop.shipping import Shipment
from tests.browser.screen import Screen
from tests.pdf_files import FIRST_LINE, HEIGHT, LEADING, LEFT, WIDTH, locked_pdf, make_pdf
from tests.projects import ask, is_held_out, make_project, reloaded, stored_documents
from tests.services import wait_for

TRAINING = 240_000
SHOPS = ["Acme Tools", "Bolt Bakery", "Corner Books", "Delta Foods", "Evans Dairy", "Frost Garden"]
GOODS = ["apples", "bread", "candles", "nails", "soap", "string"]


class Receipt:
    def __init__(self, number):
        chance = random.Random(number)
        self.name, self.shop, self.goods = f"{number}.pdf", chance.choice(SHOPS), chance.sample(GOODS, 2)
        self.total = f"{chance.randint(10, 99)}.{chance.randint(10, 99)}"
        self.text = f"{self.shop}\nBought: {' and '.join(self.goods)}\nTotal: {self.total}\nCash: 100.00"
        self.file = as_file(self.name, make_pdf(self.text))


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


def test_from_pdfs_and_a_sheet_to_answers_that_are_tried_and_reviewed(server, new_page, tmp_path):
    page, project = new_page(), make_project(server.site)
    address = f"{server.url}/projects/{project.name}"
    server.sign_in(page)
    known = [Receipt(number) for number in range(30)]
    unknown, new = islice((each for each in map(Receipt, count(30)) if not is_held_out(each.text)), 2)
    rows = [",".join([each.name, each.shop, each.total, *each.goods]) for each in known]
    sheet = as_file("known.csv", "\n".join(["file,shop,total,goods,goods", *rows]).encode())
    upload(page, server, project, [each.file for each in [*known, unknown]], [sheet])
    expect(page.get_by_text("Known values of shop, total, goods")).to_be_visible()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("#imports")).to_contain_text("30 of 30")
    page.goto(f"{address}/models")
    page.get_by_role("button", name="Retrain now").click()
    expect(page.get_by_role("heading", name="Model 1 is live")).to_be_visible(timeout=TRAINING)

    page.goto(f"{address}/try")
    page.get_by_label("Drop a PDF").set_input_files(new.file)
    page.locator("#answers").get_by_role("button", name=new.total).click(timeout=TRAINING)
    expect(page.locator(".paper canvas")).to_be_visible()
    assert line_of(page.locator(".paper .focus"), page.locator(".paper"))[0] == 2
    page.get_by_label("Drop a PDF").set_input_files(as_file("locked.pdf", locked_pdf()))
    expect(page.get_by_role("alert")).to_contain_text("locked.pdf: this PDF is encrypted")
    page.get_by_label("Or paste text").fill("😀 <b>Acme Tools</b>\nBought: soap\nTotal: 31.40\nCash: 100.00")
    page.get_by_role("button", name="Try this text").click()
    expect(page.locator("#whole-text mark", has_text="31.40")).to_have_text("31.40total")
    expect(page.locator("#whole-text")).to_contain_text("<b>")

    wait_for(lambda: ask(server.site, reviewing.count_open, project.id))
    page.goto(f"{address}/field-review")
    expect(page.locator(".paper canvas")).to_be_visible()
    page.keyboard.press("0")
    expect(page.locator(".question.current mark").first).to_have_text(unknown.total)
    page.keyboard.press("t")
    page.keyboard.type("a fortune\n")
    expect(page.get_by_role("alert")).to_contain_text("a fortune")
    page.keyboard.press("Escape")
    page.keyboard.press("1")
    ticked = page.locator(".question.current [aria-pressed=true] bdi")
    expect(ticked).to_have_count(2)
    kept = ticked.last.inner_text()
    page.keyboard.press("1")
    expect(ticked).to_have_text([kept])
    page.keyboard.press("Enter")
    expect(page.get_by_text("No answer is waiting")).to_be_visible()
    [document] = [each for each in stored_documents(server.site, project) if each.text == unknown.text]
    assert document.fields == {"shop": None, "total": unknown.total, "goods": [kept]}
    assert not document.reviews
    page.keyboard.press("b")
    expect(page.locator(".question .badge")).to_have_text(["✓ known"] * 3)

    page.goto(f"{address}/export")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download for Excel").click()
    header, *rows = openpyxl.load_workbook(io.BytesIO(download.value.path().read_bytes())).active.values
    totals = {row[header.index("file")]: row[header.index("total")] for row in rows}
    assert totals == {each.name: float(each.total) for each in [*known, unknown]}

    Shipment(server.site, reloaded(server.site, project)).write_folder(tmp_path / "model")
    [found] = spanloop.load(tmp_path / "model").extract([new.text])
    assert found["fields"]["total"][0]["value"] == new.total
    token = {"X-CSRF-Token": page.locator("meta[name=csrf-token]").get_attribute("content")}
    api = f"{server.url}/api/projects/{project.name}/predict"
    served = page.request.post(api, data={"texts": [new.text]}, headers=token).json()
    assert served["fields"][0]["total"][0]["value"] == new.total
    (tmp_path / new.name).write_bytes(new.file["buffer"])
    # In this process, which has loaded torch already.
    command = ["predict", project.name, str(tmp_path / new.name)]
    written = CliRunner().invoke(main, command, env={"SPANLOOP_HOME": str(server.site.settings.home)}).stdout
    assert json.loads(written).items() >= found.items()
