import re

import pytest

from spanloop import accounts
from spanloop.server.app import create_app
from tests.projects import make_user


class Visitor:
    """A browser's cookie and CSRF token, without the browser."""

    def __init__(self, app):
        self.client = app.test_client()
        self.get = self.client.get

    @property
    def csrf_token(self):
        return re.search(r'name="csrf-token" content="([^"]+)"', self.get("/sign-in").text)[1]

    def post(self, path, **form):
        return self.client.post(path, data={"csrf_token": self.csrf_token, **form})


@pytest.fixture
def app(site):
    app = create_app(site)
    app.testing = True
    return app


@pytest.fixture
def visitor(site, app):
    """Signed in as a new person with this role, or not at all."""

    def make(role=None):
        visitor = Visitor(app)
        if role:
            visitor.user = make_user(site, role)
            with site.database.write() as connection:
                link = accounts.sign_in_link(connection, visitor.user, "")
            assert visitor.post(link).status_code == 303
        return visitor

    return make
