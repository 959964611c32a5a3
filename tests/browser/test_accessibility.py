"""axe-core finds nothing on any page, in light or dark."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from spanloop import accounts
from spanloop.server.app import create_app
from spanloop.spans import Choice
from tests.browser.screen import Case, Desk
from tests.measured import add_model
from tests.projects import add_records, make_project, make_user, span, stored_documents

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
    """With reviews, suggestions, an attribute, and models' records but not their weights."""
    toned = [each | {"tone": "good"} for each in SPANS]
    records = [{"text": f"{EVERY_HUE} {number}", "spans": toned} for number in range(2)]
    records += [
        {"text": f"{EVERY_HUE} to do {number}", "spans": SPANS, "source": "model"} for number in range(2)
    ]
    project = make_project(server.site, records, NAMES, attributes=["tone=good,bad"])
    held_out = [{"text": f"{EVERY_HUE} measured {number}", "spans": toned} for number in range(10)]
    add_records(server.site, project, held_out, held_out=True)
    for reviews in 1, 2:
        add_model(
            server.site,
            project,
            reviews=reviews,
            find=lambda position, true: true if position else [true[0]._replace(label=NAMES[1]), *true[2:]],
            choose=lambda _: {"tone": Choice("good", 0.9)},
        )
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
    further = ["?show=all"]
    if busy:
        first = stored_documents(server.site, project)[0].id
        further += [f"/documents/{first}", "/search?label=Label0", "/sources/edit?kind=cue"]
    urls += [f"{server.url}/projects/{project.name}{path}" for path in further]
    assert check_pages(page, urls) >= 20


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
        server,
        page,
        Case(EVERY_HUE, suggestions, [("rest", NAMES[0], 0.3)], {"page": 7}),
        names=NAMES,
        attributes=["tone=good,bad"],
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
