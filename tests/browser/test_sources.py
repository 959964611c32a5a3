"""Writing a rule in the editor, and meeting its suggestions."""

from playwright.sync_api import expect

from tests.projects import make_project, plain_texts


def test_a_rule_is_previewed_saved_and_named_on_its_suggestions(server, new_page):
    # Too few to train on, so the suggestions stay the rule's own.
    project = make_project(server.site, plain_texts(3))
    page = new_page()
    server.sign_in(page)
    page.goto(f"{server.url}/projects/{project.name}/sources")
    page.get_by_role("link", name="Regular expression").click()
    page.get_by_label("Label that it marks").fill("LOC")
    page.wait_for_load_state()  # the script that follows the typing
    page.get_by_label("Expression").fill("to (")
    expect(page.locator("#preview")).to_contain_text("can't be read")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#refusal")).to_contain_text("can't be read")

    page.get_by_label("Expression").fill(r"to (?P<span>\w+)")
    expect(page.locator("#preview mark")).to_have_text(["OsloLOC"] * 3)
    page.get_by_label("Name that its suggestions carry").fill("goals")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#sources")).to_contain_text("It has read 3 documents.")
    page.get_by_role("link", name="Annotate").click()
    expect(page.locator(".suggested .tag").first).to_contain_text("goals")
