import json
import re
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.screen import Screen
from tests.projects import make_project, plain_texts


def test_two_invited_annotators_disagree_and_a_reviewer_settles_it_by_keyboard(server, new_page):
    (text,) = plain_texts(1, pattern="🎉 Ada Lovelace met <b>Bo</b> in Oslo and left for Lima on day {}")
    project = make_project(server.site, [text])
    admin = new_page()
    server.sign_in(admin)
    admin.goto(f"{server.url}/projects/{project.name}/team")
    admin.get_by_label("Percent of documents").fill("100")
    admin.get_by_role("button", name="Save overlap").click()

    def join(name, role):
        admin.get_by_label("Invite as").select_option(role)
        with admin.expect_navigation():
            admin.get_by_role("button", name="Make an invitation link").click()
        page = new_page()
        page.goto(admin.locator("#link").input_value())
        page.get_by_label("Your name").fill(name)
        page.get_by_label("A password").fill("a long enough password")
        page.get_by_role("button", name="Make my account").click()
        return Screen(page).settle()

    for name, marked in (
        ("first reader", {"Ada Lovelace": "PER", "Oslo": "LOC", "Lima": "PER"}),
        ("second reader", {"Ada": "PER", "Oslo": "LOC", "Lima": "LOC"}),
    ):
        screen = join(name, "annotator")
        assert (screen.text, screen.spans, screen.suggestions) == (text, [], [])
        for phrase, label in marked.items():
            screen.draw(*screen.find(phrase, label))
        screen.submit()
        screen.page.close()

    page = join("the reviewer", "reviewer").page
    page.goto(f"{server.url}/projects/{project.name}/review")
    expect(page.get_by_role("link", name="Go through them")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".difference")).to_have_count(2)
    expect(page.locator(".difference mark")).to_have_text(["Ada LovelacePER", "AdaPER", "LimaPER", "LimaLOC"])
    left, right = (page.locator(".side").nth(side).bounding_box() for side in (0, 1))
    assert left["y"] == right["y"]
    expect(page.locator(".side input").first).to_be_focused()
    for key in ("3", "2", "ArrowUp", "1", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("Nothing to settle")).to_be_visible()
    page.goto(f"{server.url}/projects/{project.name}/agreement")
    expect(page.get_by_role("row", name=re.compile("^All labels"))).to_contain_text("33.3")

    admin.goto(f"{server.url}/projects/{project.name}/export")
    with admin.expect_download() as download:
        admin.get_by_role("button", name="Export").click()
    spans = json.loads(Path(download.value.path()).read_text())["spans"]
    found = [(text[each["start"] : each["end"]], each["label"]) for each in spans]
    assert found == [("Ada Lovelace", "PER"), ("Oslo", "LOC"), ("Lima", "LOC")]
