"""axe-core finds nothing on any page, in light or dark."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from spanloop import accounts
from spanloop.server.app import create_app
from spanloop.store import labels, models, projects
from tests.browser.screen import Case, Desk
from tests.projects import make_project, make_user, span

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
FINDINGS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations.flatMap(
  (rule) => rule.nodes.map((node) => `${rule.id} at ${node.target}: ${node.failureSummary}`))"""

# One label for each hue, so that the contrast of every colour is checked.
NAMES = [f"Label{number}" for number in range(12)]
WORDS = [f"word{letter}" for letter in "abcdefghijkl"]
EVERY_HUE = " ".join([*WORDS, "rest"])
SPANS = [span(6 * position, 6 * position + 5, name) for position, name in enumerate(NAMES)]


@pytest.fixture
def page(new_page):
    if not AXE.exists():
        pytest.skip("needs axe-core: run `npm ci`")
    page = new_page()
    page.add_init_script(path=AXE)
    return page


def check(page):
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate(FINDINGS) == [], f"{page.url} in {scheme}"


def busy_project(server):
    """With reviews, suggestions, and a model's record but not its weights."""
    records = [{"text": f"{EVERY_HUE} {number}", "spans": SPANS} for number in range(2)]
    records += [
        {"text": f"{EVERY_HUE} to do {number}", "spans": SPANS, "source": "model"} for number in range(2)
    ]
    project = make_project(server.site, records, NAMES)
    with server.site.database.write() as connection:
        label_ids = list(labels.load(connection, project.id).ids.values())
        figures = {"precision": 0.8, "recall": 0.7, "f1": 0.75, "spans": 100}
        scores = figures | {"documents": 40, "labels": [figures | {"label_id": label_ids[0]}]}
        facts = {"encoder": "tiny", "folder": "none", "device": "cpu", "verdict": "The first model."}
        counts = {"data_version": 0, "data_epoch": 0, "documents": 2, "seconds": 1}
        model = models.add(connection, project, label_ids=label_ids, scores=scores, **facts, **counts)
        projects.change(connection, project.id, live_model=model.number)
    return project


def addresses(server, *arguments):
    """Read from the application, so that a new page is checked without anyone listing it."""
    for rule in create_app(server.site).url_map.iter_rules():
        if "GET" in rule.methods and rule.arguments == set(arguments) and not rule.rule.startswith("/api/"):
            yield server.url + rule.rule


def check_pages(page, urls):
    """Returns how many were whole pages, rather than downloads or parts."""
    whole = [url for url in urls if page.request.get(url).text().lower().startswith("<!doctype")]
    for url in whole:
        assert page.goto(url).status < 500, url
        expect(page.get_by_text("Loading…")).to_be_hidden()
        check(page)
    return len(whole)


@pytest.mark.parametrize("busy", [False, True], ids=["empty", "busy"])
def test_project_pages(server, page, busy):
    project = busy_project(server) if busy else make_project(server.site)
    server.sign_in(page)
    urls = [url.replace("<project>", project.name) for url in addresses(server, "project")]
    assert check_pages(page, [*urls, f"{server.url}/projects/{project.name}?show=all"]) >= 7


def test_pages_outside_a_project(server, page):
    person = make_user(server.site)
    with server.site.database.write() as connection:
        link = accounts.sign_in_link(connection, person, server.url)
    # Fetched as a mail program's preview would, the link shows a page and signs nobody in.
    page.route(link, lambda route: route.fulfill(response=page.request.get(link)))
    assert check_pages(page, [link, f"{server.url}/sign-in/spent"]) == 2
    server.sign_in(page)
    assert check_pages(page, [*addresses(server), f"{server.url}/projects/missing"]) >= 5


def test_every_state_of_the_annotation_screen(server, page):
    page.route("**/reviews", lambda route: route.abort())
    suggestions = [(word, name, 0.6) for word, name in zip(WORDS, NAMES, strict=True)]
    desk = Desk(
        server, page, Case(EVERY_HUE, suggestions, [("rest", NAMES[0], 0.3)], {"page": 7}), names=NAMES
    )
    check(page)
    desk.press(*["Space"] * len(NAMES))
    check(page)
    for key in "f?rc":
        desk.press(key)
        check(page)
        desk.press("Escape")

    desk.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("1 review waiting")
    check(page)


def test_the_preview_of_an_upload(server, page):
    project = make_project(server.site)
    server.sign_in(page)
    page.goto(f"{server.url}/projects/{project.name}/upload")
    record = json.dumps({"text": EVERY_HUE, "spans": SPANS}).encode()
    page.get_by_label("Files").set_input_files(
        {"name": "a.jsonl", "mimeType": "text/plain", "buffer": record}
    )
    page.get_by_role("button", name="Upload").click()
    expect(page.locator("#preview mark")).to_have_count(len(SPANS))
    check(page)
