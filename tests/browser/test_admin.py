"""What an admin does outside the annotation screen."""

import json
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.screen import Screen
from tests.projects import make_project
from tests.travel import travel_records

TRAINING = 240_000


def test_a_first_visit_opens_the_demo_and_invites_a_colleague(installation, new_page):
    page = new_page()
    page.goto(installation.serve())
    page.get_by_role("button", name="Open the demo project").click()
    first = Screen(page).settle().text
    expect(page.get_by_text("A language model wrote these notes.")).to_be_visible()

    page.get_by_role("link", name="People").click()
    page.get_by_label("Name", exact=True).fill("colleague")
    page.get_by_role("button", name="Add person").click()
    other = new_page()
    other.goto(page.locator("#link").input_value())
    other.get_by_role("link", name="Set a password").click()
    other.get_by_label("New password").fill("a long enough password")
    other.get_by_role("button", name="Save password").click()
    other.get_by_role("button", name="Sign out").click()

    other.goto(f"{installation.url}/projects/demo/annotate")
    other.get_by_label("Name").fill("colleague")
    other.get_by_label("Password").fill("a long enough password")
    other.get_by_role("button", name="Sign in").click()
    assert Screen(other).settle().text != first


def test_retrain_cancel_roll_back_and_see_the_progress(installation, new_page):
    installation.environment["SPANLOOP_RETRAIN_AFTER_REVIEWS"] = "1000"
    installation.import_records("trips", travel_records(60))
    installation.import_records("trips", travel_records(30, seed=1), "--held-out")
    installation.import_records("long", travel_records(600))  # so that there is time to cancel
    page = new_page()
    page.goto(installation.serve())
    page.goto(f"{installation.url}/projects/long/models")
    retrain = page.get_by_role("button", name="Retrain now")

    retrain.click()
    expect(page.locator("#activity progress[value]")).to_be_visible(timeout=TRAINING)
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#activity")).not_to_contain_text("Training")
    expect(page.get_by_text("There is no model yet")).to_be_visible()

    page.goto(f"{installation.url}/projects/trips/models")
    for number in (1, 2):
        retrain.click()
        expect(page.locator("#history tbody tr")).to_have_count(number, timeout=TRAINING)
    expect(page.locator("#figures tbody th")).to_have_text(["LOC", "PER", "All labels"])
    page.get_by_role("button", name="Roll back").click()
    expect(page.get_by_role("heading", name="Model 1 is live")).to_be_visible()

    page.get_by_role("link", name="Progress").click()
    expect(page.locator("#by-label tbody th")).to_have_text(["LOC", "PER", "All labels"])
    expect(page.get_by_role("img", name="Reliability")).to_be_visible()


def test_a_bad_upload_is_explained(server, new_page, tmp_path):
    page = new_page()
    server.sign_in(page)
    page.get_by_label("Project name").fill("bad upload")
    page.get_by_role("button", name="Make the project").click()
    (tmp_path / "bad.jsonl").write_text('{"text": "fine"}\n{"text": "ab", "spans": [[0, 9, "X"]]}\n')
    page.get_by_label("Files").first.set_input_files(tmp_path / "bad.jsonl")
    page.get_by_role("button", name="Upload").click()
    expect(page.locator("#preview")).to_contain_text("bad.jsonl:2: span 0–9 ends past the text")


def test_a_table_of_long_texts_is_previewed_cut_and_exported(server, new_page, tmp_path):
    page = new_page()
    server.sign_in(page)
    page.get_by_label("Project name").fill("table")
    page.get_by_role("button", name="Make the project").click()
    story = " ".join(f"Ada walked for {number} hours." for number in range(60))
    (tmp_path / "table.csv").write_text(f"north;south\nShort one.;{story}\n")
    page.get_by_label("Files").first.set_input_files(tmp_path / "table.csv")
    page.get_by_role("button", name="Upload").click()

    expect(page.get_by_label("Text column")).to_be_visible()
    page.wait_for_load_state()  # the script that follows the choice
    page.get_by_label("Text column").select_option("south")
    expect(page.get_by_text("These documents are long")).to_be_visible()
    page.wait_for_load_state()
    page.get_by_label("Cut documents").select_option("sentences")
    expect(page.locator("#preview td.excerpt").nth(1)).to_have_text("Ada walked for 1 hours.")
    page.get_by_label("Labels, with commas").fill("PER")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Imported 60 documents")).to_be_visible()

    page.get_by_role("link", name="Export").click()
    page.get_by_label("Format").select_option("label-studio")
    page.get_by_label("Everything").check()
    page.get_by_label("Join the documents").check()
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    (task,) = json.loads(Path(download.value.path()).read_text())
    assert (task["data"]["text"], download.value.suggested_filename) == (story, "table.json")


def test_a_live_page_says_when_the_server_is_away_and_when_it_is_back(server, new_page):
    page = new_page()
    server.sign_in(page)
    page.goto(f"{server.url}/projects/{make_project(server.site, ['One.']).name}/upload")
    page.context.set_offline(True)
    expect(page.locator("#activity")).to_contain_text("can’t be reached")
    page.context.set_offline(False)
    expect(page.locator("#activity")).not_to_contain_text("can’t be reached")
