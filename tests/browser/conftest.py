"""Chromium, and a real server that it can sign in to."""

from itertools import count

import pytest
from playwright.sync_api import expect, sync_playwright

from spanloop import accounts
from spanloop.settings import Settings
from spanloop.site import open_site
from spanloop.store import users
from tests.installation import Installation
from tests.services import need

expect.set_options(timeout=20_000)
_numbers = count(1)


@pytest.fixture(scope="session")
def browser():
    executable = need("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def new_page(browser):
    """Makes a page with its own cookies and storage. A script error or a blocked resource fails the test."""
    contexts, problems = [], []

    def make(**options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1280, "height": 800}, **options}))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        return page

    yield make
    for context in contexts:
        context.close()
    assert not problems


class SharedServer(Installation):
    """One server for many tests, each with a project and people of its own. It never trains unasked."""

    def __init__(self, folder):
        never = "1000000"
        super().__init__(folder, SPANLOOP_RETRAIN_AFTER_REVIEWS=never, SPANLOOP_RETRAIN_EVERY_SECONDS=never)
        self.site = open_site(Settings(home=self.folder / "home"))

    def sign_in(self, page, role="admin", name=None):
        """As a new person, or again as the one named. Returns the name."""
        with self.site.database.write() as connection:
            name = name or f"{role}-{next(_numbers)}"
            user = users.find(connection, name) or users.create(connection, name, role)
            link = accounts.sign_in_link(connection, user, self.url)
        page.goto(link)
        return name


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """`tests.projects.make_project(server.site, ...)` gives it a project."""
    server = SharedServer(tmp_path_factory.mktemp("server"))
    server.serve()
    yield server
    server.close()
    server.site.database.close()
