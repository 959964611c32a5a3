"""Nothing is lost, and nothing is saved twice."""

from playwright.sync_api import expect

from tests.browser.conftest import SharedServer
from tests.browser.screen import Case, Desk, Screen

TRIP = Case("😀 Ada left Oslo today", [("Oslo", "PER", 0.5), ("today", "ORG", 0.6)])


def alert(desk):
    return desk.page.get_by_role("alert")


def test_a_draft_survives_a_reload_and_goes_once_submitted(server, new_page):
    desk = Desk(server, new_page(), TRIP, "Second")
    desk.press("x")
    desk.draw(2, 5, "PER")
    desk.reload()
    assert (desk.phrases(desk.spans), desk.phrases(desk.suggestions)) == (
        [("Ada", "PER")],
        [("today", "ORG")],
    )
    desk.submit()
    assert desk.reviews()[0].rejected == ((11, 15, "PER"),)
    desk.reload().expect_document(1)


def test_a_draft_of_an_earlier_document_is_reopened(server, new_page):
    desk = Desk(server, new_page(), "Ada ran", "Second")
    desk.submit()
    desk.press("b")
    desk.expect_document(0)
    desk.draw(0, 3)
    desk.reload().submit()
    assert desk.saved() == [("Ada", "PER")]


def test_submits_wait_while_the_server_is_down(tmp_path, new_page, request):
    server = SharedServer(tmp_path)
    request.addfinalizer(server.site.database.close)
    request.addfinalizer(server.close)
    server.serve()
    desk = Desk(server, new_page(), TRIP, "Second", "Third")
    server.stop_server()

    desk.press("Enter")
    desk.expect_document(1)
    desk.press("b")
    desk.expect_document(0)
    desk.draw(2, 5, "PER")
    desk.press("Enter", "Enter")
    expect(alert(desk)).to_contain_text("can’t be reached. 3 reviews waiting")
    expect(desk.page.get_by_role("heading", name="Waiting for the server")).to_be_visible()

    server.serve()
    desk.expect_document(2)
    expect(alert(desk)).to_be_empty()
    assert [len(review.spans) for review in desk.reviews(0)] == [2, 3]
    assert len(desk.reviews(1)) == 1


def test_a_review_whose_answer_was_lost_is_stored_once_after_a_reload(server, new_page):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    page = new_page()
    page.route("**/reviews", lose_the_answer)  # A page that is already open may slip past a new route.
    desk = Desk(server, page, TRIP, "Second")
    desk.press("Enter")
    expect(alert(desk)).to_contain_text("1 review waiting")
    desk.page.goto("about:blank")
    desk.page.unroute_all(behavior="ignoreErrors")
    with desk.page.expect_response("**/reviews") as repeat:
        desk.open(desk.url)
    assert repeat.value.ok
    assert len(desk.reviews()) == 1


def test_submits_wait_for_the_same_person_to_sign_in_again(server, new_page):
    desk = Desk(server, new_page(), TRIP, "Second")
    desk.page.context.clear_cookies()
    desk.press("Enter")
    expect(alert(desk)).to_contain_text("Your sign-in has lapsed. 1 review waiting")

    with desk.page.context.expect_page() as opened:
        alert(desk).get_by_role("link", name="Sign in").click()
    expect(opened.value.get_by_role("heading", name="Sign in")).to_be_visible()
    stranger = server.sign_in(opened.value, "annotator")
    expect(alert(desk)).to_contain_text(f"now signed in as {stranger}")
    assert desk.reviews() == []

    server.sign_in(opened.value, name=desk.person)
    desk.settle()
    assert len(desk.reviews()) == 1


def test_work_that_would_overwrite_newer_work_is_kept_for_a_decision(server, new_page):
    desk = Desk(server, new_page(), TRIP, "Second")
    elsewhere = Screen(new_page())
    server.sign_in(elsewhere.page, name=desk.person)
    elsewhere.open(desk.url).submit()

    desk.press("2")
    desk.submit()
    desk.reload()
    expect(alert(desk)).to_contain_text("was not saved")
    assert len(desk.reviews()) == 1

    desk.page.get_by_role("button", name="Open with my spans").click()
    desk.expect_document(0)
    desk.press("z")
    assert desk.phrases(desk.spans) == [("Oslo", "PER"), ("today", "ORG")]
    desk.press("y")
    desk.submit()
    assert desk.saved() == [("Oslo", "LOC"), ("today", "ORG")]
    expect(alert(desk)).to_be_empty()


def test_a_review_that_keeps_failing_can_be_set_aside_and_discarded(server, new_page):
    def fail_the_first(route):
        is_first = route.request.post_data_json["document"] == desk.documents[0].id
        return route.fulfill(status=500) if is_first else route.continue_()

    page = new_page()
    page.route("**/reviews", fail_the_first)
    desk = Desk(server, page, TRIP, "Second", "Third")
    desk.press("Enter", "Enter")
    desk.page.get_by_role("button", name="Set the first aside").click()
    desk.expect_document(2)
    desk.page.get_by_role("button", name="Discard mine").click()
    expect(alert(desk)).to_be_empty()
    assert [len(desk.reviews(position)) for position in range(2)] == [0, 1]


def test_work_is_still_sent_when_the_browser_will_store_nothing(server, new_page):
    page = new_page()
    page.add_init_script(
        "Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError') }"
    )
    desk = Desk(server, page, TRIP, "Second")
    desk.press("2")
    expect(alert(desk)).to_contain_text("can’t store your unsent work")
    desk.submit()
    assert desk.saved() == [("Oslo", "LOC"), ("today", "ORG")]
    expect(alert(desk)).to_be_empty()
