"""The one gate before every view: who is asking, whether they may, and for which project."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar

from flask import Flask, current_app, g, request, session
from flask_wtf.csrf import CSRFError, validate_csrf
from werkzeug.exceptions import Unauthorized
from wtforms import ValidationError

from spanloop import limits
from spanloop.errors import ForbiddenError, NotFoundError
from spanloop.store import credentials, members
from spanloop.store.users import Role

from .context import current_site, is_api

View = TypeVar("View", bound=Callable[..., Any])
Rule = Role | Literal["anyone"]

RULES: dict[Callable[..., Any], Rule] = {}


def allow(rule: Rule) -> Callable[[View], View]:
    """Name the lowest role that may use a view. A view without a rule is closed to all.

    Under a project's path, the role is the person's in that project, and an outsider finds nothing there.
    """

    def mark(view: View) -> View:
        RULES[view] = rule
        return view

    return mark


def install(app: Flask) -> None:
    app.url_value_preprocessor(_take_project_name)
    app.before_request(_guard)
    app.context_processor(lambda: {"user": g.get("user"), "project": g.get("project")})


def _take_project_name(_endpoint: str | None, values: dict[str, Any] | None) -> None:
    g.project_name = (values or {}).pop("project", None)


def allowed_bytes(app: Flask, environ: dict[str, Any]) -> int:
    """How large a body a request with these headers may have. If it may not be made at all, this raises."""
    with app.request_context(environ):
        _take_project_name(request.endpoint, request.view_args)
        _admit()
        return request.max_content_length or 0


def _guard() -> None:
    if request.endpoint == "static":
        return
    _admit()
    # A browser sends the cookie by itself, from any site's page. It never sends a bearer token so.
    if request.endpoint and request.method not in ("GET", "HEAD", "OPTIONS") and not _bearer():
        try:
            validate_csrf(
                request.headers.get("X-CSRF-Token") or request.form.get("csrf_token"), time_limit=2**31
            )
        except ValidationError:
            raise CSRFError("This page is out of date. Reload it and try again.") from None


def _admit() -> None:
    rule = RULES.get(current_app.view_functions[request.endpoint]) if request.endpoint else "annotator"
    _identify()
    if rule != "anyone":
        if g.user is None:
            raise Unauthorized("Sign in, or send a token as `Authorization: Bearer TOKEN`.")
        if g.project_name is not None and "project" not in g:
            name = limits.clean_name(g.project_name, "project")
            raise NotFoundError(f"You are in no project named {name!r}. Check the name, or ask an admin.")
        if rule is None or not g.user.at_least(rule):
            raise ForbiddenError(f"This needs the role {rule}, and yours is {g.user.role}.")
    if g.user is None:
        request.max_content_length = limits.STRANGER_BYTES
    elif request.endpoint in ("transfer.upload", "api.start_import"):
        request.max_content_length = limits.UPLOAD_BYTES


def _bearer() -> str | None:
    return request.authorization.token if is_api() and request.authorization else None


def _identify() -> None:
    """Set `g.user` and, if the path names one that they may work in, `g.project`."""
    bearer = _bearer()
    purpose: credentials.Purpose = "api" if bearer else "session"
    g.user = None
    if not (token := bearer or session.get("token")):
        return
    with current_site().database.glance() as connection:
        if g.project_name and (entered := members.enter(connection, purpose, token, g.project_name)):
            g.project, g.user = entered
        else:
            g.user = credentials.owner(connection, purpose, token)
