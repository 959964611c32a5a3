from playwright.sync_api import expect

from spanloop.curating.vast_deletion import QUICK_MATCHES
from tests.curating.checking import ADA, OSLO, finals, ids_of
from tests.curating.test_mistakes import check
from tests.projects import exported, make_project, make_user, plain_texts, review, span
from tests.services import wait_for


def test_hits_are_labelled_in_bulk_and_undone_and_a_document_is_deleted(server, new_page):
    site, page = server.site, new_page()
    project = make_project(site, plain_texts(3))
    server.sign_in(page)
    page.goto(f"{server.url}/projects/{project.name}/search")
    expect(page.get_by_label("Text or id")).to_be_focused()
    page.keyboard.type("oslo\n")
    page.locator("[name=hit]").nth(1).uncheck()
    page.get_by_label("Label hits as").select_option("LOC")
    page.get_by_role("button", name="Label the ticked hits").click()
    expect(page.locator(".hits mark")).to_have_count(2)
    assert [state for state, _ in finals(site, project)] == ["partial", "unlabelled", "partial"]

    page.get_by_role("button", name="Undo that labelling").click()
    expect(page.locator(".hits strong")).to_have_count(3)
    page.locator(".hits a").first.click()
    expect(page.locator("[data-review]")).to_contain_text("undone")
    page.get_by_role("link", name="Delete it").click()
    page.get_by_role("button", name="Delete for good").click()
    wait_for(lambda: len(ids_of(site, project)) == 2)


def test_a_vast_deletion_is_counted_by_a_job_and_then_confirmed(server, new_page):
    site, page = server.site, new_page()
    project = make_project(site, [*plain_texts(QUICK_MATCHES + 1), "This one stays."])
    server.sign_in(page)
    page.goto(f"{server.url}/projects/{project.name}/delete/documents?search=oslo")
    page.get_by_role("button", name="Count them").click()
    expect(page.locator("#deletion")).to_contain_text("2,001 documents, with their text", timeout=120_000)
    assert len(ids_of(site, project)) == QUICK_MATCHES + 2
    page.get_by_role("button", name="Delete for good").click()
    expect(page.locator("#changes")).to_contain_text("Deleted 2,001 documents.", timeout=120_000)
    assert len(ids_of(site, project)) == 1


def test_one_key_fixes_dismisses_or_undoes_a_likely_mistake(server, new_page):
    site, page = server.site, new_page()
    project, person = make_project(site, plain_texts(3)), make_user(site)
    wrong = [ADA, span(12, 16, "PER")]
    for document in ids_of(site, project):
        review(site, project, person, document, wrong)
    check(site, project)
    server.sign_in(page, "reviewer")
    page.goto(f"{server.url}/projects/{project.name}/mistakes")
    expect(page.locator(".finding").first).to_be_focused()

    with page.expect_response(lambda response: response.request.post_data == '{"action":"undo"}'):
        page.keyboard.type("fdfu")
    expect(page.locator(".finding [role=status]")).to_have_text(["Fixed", "Dismissed", ""])
    assert [record["spans"] for record in exported(site, project)] == [[ADA, OSLO], wrong, wrong]
    page.reload()
    expect(page.locator(".finding")).to_have_count(1)
