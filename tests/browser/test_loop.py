"""The whole loop in a browser, with the real small encoder."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from spanloop.spans import Span
from tests.browser.screen import Screen
from tests.travel import travel_records, unlabelled, write_jsonl

TRAINING = 240_000  # milliseconds: the first run downloads the encoder


def queue_order(page):
    return page.locator("tr[data-document]").evaluate_all("rows => rows.map(row => row.dataset.document)")


def correct(screen, wanted):
    """Mend what is shown until it is right, as a person would."""
    for span in set(screen.suggestions) - wanted:
        screen.remove(span)
    for span in wanted - set(screen.suggestions):
        screen.draw(*span)
    screen.submit()


@pytest.mark.parametrize("setup", ["sqlite", "postgresql and rq"])
def test_labelling_trains_a_model_that_suggests_and_reorders(setup, request, installation, new_page):
    if setup != "sqlite":
        installation.environment["SPANLOOP_DATABASE_URL"] = request.getfixturevalue("postgresql_url")
        installation.environment["SPANLOOP_REDIS_URL"] = request.getfixturevalue("redis_server").url
    records = {record["text"]: record for record in travel_records(50)}
    upload = write_jsonl(installation.folder / "trips.jsonl", unlabelled(records.values()))

    page = new_page()
    page.goto(installation.serve())
    page.get_by_label("Project name").fill("trips")
    page.get_by_label("Labels").fill("PER, LOC")
    page.get_by_role("button", name="Make the project").click()
    page.get_by_label("Files").first.set_input_files(upload)
    page.get_by_role("button", name="Upload").click()
    if setup != "sqlite":
        expect(page.get_by_text("No worker is running for the batch lane")).to_be_visible()
        installation.start("worker")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Imported 50 documents")).to_be_visible()

    watcher = page.context.new_page()
    watcher.goto(f"{installation.url}/projects/trips")
    expect(watcher.get_by_text("Too few reviews to train")).to_be_visible()
    random_order = queue_order(watcher)

    page.bring_to_front()  # a tab in the background draws one frame a second
    page.get_by_role("link", name="Start annotating").click()
    screen, entered = Screen(page).settle(), []

    def label_one():
        entered.append(records[screen.text])
        correct(screen, {Span(**span) for span in entered[-1]["spans"]})

    for _ in range(18):
        label_one()

    # Nobody asks for a training, and nobody reloads this page.
    expect(watcher.locator("tr[data-document] mark.suggested").first).to_be_visible(timeout=TRAINING)
    ranked = queue_order(watcher)
    assert ranked != [document for document in random_order if document in ranked]
    expect(watcher.locator("tr[data-document] .why").first).to_contain_text("s of work")

    screen.reload()
    right = 0
    for _ in range(8):
        by_model = page.locator(".span.suggested .tag", has_text="%").count()
        right += by_model > 0 and screen.suggestions == [
            Span(**span) for span in records[screen.text]["spans"]
        ]
        label_one()
    assert right

    page.get_by_role("link", name="Documents").click()
    page.get_by_role("link", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    exported = [json.loads(line) for line in Path(download.value.path()).read_text().splitlines()]
    assert exported == [record for record in records.values() if record in entered]
    assert "Traceback" not in installation.log
