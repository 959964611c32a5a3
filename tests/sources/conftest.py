from tests.server.conftest import app, visitor

__all__ = ["app", "visitor"]
