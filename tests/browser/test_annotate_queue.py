"""From one document to the next, and what is shown around them."""

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from spanloop import labelling
from spanloop.store import checks, labels, projects, tables
from tests.browser.screen import Case, Desk, Screen
from tests.projects import ask, exported, make_project, make_user, plain_texts, review, span


def test_what_was_just_labelled_is_suggested_next_until_mostly_rejected(server, new_page):
    desk = Desk(server, new_page(), "Oslo is cold", "I like Oslo", "Oslo again", "Still Oslo")
    desk.draw(0, 4, "LOC")
    desk.submit()
    expect(desk.tag(desk.find("Oslo", "LOC"))).to_have_text("LOCseen before")
    expect(desk.page.get_by_label("Earlier decisions")).to_have_text("LOC accepted 1×")
    for _ in range(2):
        assert desk.phrases(desk.suggestions) == [("Oslo", "LOC")]
        desk.press("x")
        desk.submit()
    desk.expect_document(3)
    assert desk.suggestions == []
    desk.jump_to(desk.find("Oslo").start)
    expect(desk.page.get_by_label("Earlier decisions")).to_have_text("LOC accepted 1×, rejected 2×")


def test_the_next_document_shows_before_the_server_answers_and_its_edits_stay(server, new_page):
    page, held = new_page(), []
    page.route("**/reviews", lambda route: held.append(route))
    desk = Desk(server, page, "Oslo is cold", "Ada likes Oslo")
    desk.draw(0, 4, "LOC")
    desk.press("Enter")
    desk.expect_document(1)
    desk.draw(0, 3, "PER")
    expect(page.get_by_role("alert")).to_contain_text("slow to answer. 1 review waiting")
    held[0].continue_()
    desk.settle()
    expect(page.get_by_role("alert")).to_be_empty()
    assert (desk.phrases(desk.spans), desk.focus) == ([("Ada", "PER")], "Ada")
    assert desk.phrases(desk.suggestions) == [("Oslo", "LOC")]


def test_going_back_after_a_reload_revises_and_returns_to_the_queue(server, new_page):
    desk = Desk(server, new_page(), Case("Ada ran", [("Ada", "LOC", 0.9)]), "Second", "Third")
    desk.submit()
    desk.submit()
    desk.reload()
    for key, position in [("b", 1), ("n", 2), ("b", 1), ("b", 0)]:
        desk.press(key)
        desk.expect_document(position)
    desk.press("ArrowRight", "1")
    desk.submit()
    desk.expect_document(2)
    assert [list(each.spans) for each in desk.reviews()] == [[(0, 3, "LOC")], [(0, 3, "PER")]]


def test_skipped_documents_come_back_on_request_with_their_edits(server, new_page):
    desk = Desk(server, new_page(), "Ada ran")
    again = desk.page.get_by_role("button", name="Review 1 skipped document")
    desk.draw(0, 3)
    desk.press("s")
    desk.settle().reload()
    for key in ("s", "Enter"):
        again.click()
        desk.expect_document(0)
        expect(desk.tag(desk.find("Ada", "PER"))).to_be_visible()
        desk.settle().press(key)
    expect(desk.page.locator("#vacancy")).to_contain_text("Every document has been reviewed")
    assert [each.status for each in desk.reviews()] == ["skipped", "skipped", "done"]


def test_guidelines_meta_and_progress_are_beside_the_text(server, new_page):
    page = new_page()
    desk = Desk(server, page, Case("First", meta={"source": "wire", "page": 7}), "Second")
    with server.site.database.write() as connection:
        projects.change(connection, desk.project.id, guidelines="Leave out titles.")
    desk.reload()
    for words in ("Leave out titles.", "wire", "0 of 2 reviewed"):
        expect(page.get_by_role("complementary").get_by_text(words)).to_be_in_viewport()
    desk.submit()
    expect(page.locator("#progress-counts")).to_have_text("1 of 2 reviewed · 1 by you")


def test_idle_time_is_left_out_and_work_renews_the_lease(server, new_page):
    page = new_page()
    page.clock.install(time=0)
    page.clock.pause_at(1)
    desk = Desk(server, page, "Ada ran", "Second")
    page.clock.fast_forward(20_000)
    desk.press("ArrowRight")
    page.clock.fast_forward(3_600_000)
    with page.expect_response("**/leases"):
        desk.press("1")
    page.clock.fast_forward(3_000)
    desk.submit()
    with server.site.database.read() as connection:
        query = select(tables.reviews.c.seconds).where(tables.reviews.c.document_id == desk.documents[0].id)
        assert connection.scalar(query) == 20 + 5 + 3


@pytest.mark.parametrize(
    ("records", "labels", "advice"),
    [
        ((), (), "no labels yet"),
        (["Ada ran"], (), "Ask an admin to add them"),
        ([{"text": "Ada ran", "spans": []}], ["PER"], "Every document has been reviewed"),
        (plain_texts(1, held_out=True), ["PER"], "so it has no suggestions"),
    ],
)
def test_the_screen_says_why_something_is_missing(server, new_page, records, labels, advice):
    project, page = make_project(server.site, records, labels), new_page()
    server.sign_in(page, "annotator")
    page.goto(f"{server.url}/projects/{project.name}/annotate")
    expect(page.get_by_text(advice)).to_be_visible()


def test_a_reviewer_settles_a_dispute_from_a_link(server, new_page):
    desk = Desk(server, new_page(), "First", "Ada left Oslo")
    disputed, ada, oslo = desk.documents[1].id, span(0, 3, "PER"), span(9, 13, "LOC")
    review(server.site, desk.project, make_user(server.site), disputed, [ada, oslo])
    review(server.site, desk.project, make_user(server.site), disputed, [ada], rejected=[oslo])

    screen = Screen(new_page())
    server.sign_in(screen.page, "reviewer")
    screen.open(f"{desk.url}?document={disputed}")
    expect(screen.tag(screen.find("Oslo", "LOC"))).to_have_text("QLOCdisputed")
    screen.press("q")
    screen.submit()
    assert desk.reviews(1)[-1].ruling
    assert desk.saved(1) == [("Ada", "PER"), ("Oslo", "LOC")]

    desk.submit()  # The annotator had it loaded ahead, and is moved past it.
    assert desk.finished


def test_a_link_to_a_document_that_someone_holds_falls_back_on_the_queue(server, new_page):
    desk = Desk(server, new_page(), "First", "Second", "Third")
    other = Screen(new_page())
    server.sign_in(other.page, "annotator")
    other.open(f"{desk.url}?document={desk.documents[0].id}")
    expect(other.page.get_by_role("alert")).to_contain_text("Someone else is working on this document")
    assert other.text == desk.documents[2].text


def test_a_suggestion_names_its_source(server, new_page):
    [text] = plain_texts(1)
    project = make_project(server.site, [{"text": text, "spans": [span(0, 3, "PER")], "source": "model"}])
    screen = Screen(new_page())
    server.sign_in(screen.page, "annotator")
    screen.open(f"{server.url}/projects/{project.name}/annotate")
    expect(screen.tag(screen.find("Ada", "PER"))).to_contain_text("in.jsonl")
    screen.page.get_by_role("link", name="History").click()
    expect(screen.page.locator("main")).to_contain_text(text)


def test_a_check_for_a_new_label_keeps_its_key_and_the_other_spans(server, new_page):
    site, [text] = server.site, plain_texts(1)
    project = make_project(site, [{"text": text, "spans": [span(0, 3, "PER")]}], ["PER"])
    ask(site, labelling.add_label, project.id, "LOC", False)
    ask(site, checks.add, ask(site, labels.load, project.id), "LOC", ask(site, checks.finished, project.id))
    screen = Screen(new_page())
    server.sign_in(screen.page, "annotator")
    screen.open(f"{server.url}/projects/{project.name}/annotate")
    expect(screen.page.locator(".span.context")).to_have_text("PER")
    screen.jump_to(12)
    screen.press("1")
    assert screen.spans == []
    screen.press("2")
    screen.submit()
    assert exported(site, project)[0]["spans"] == [span(0, 3, "PER"), span(12, 16, "LOC")]
