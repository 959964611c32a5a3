"""One shape for the API's errors, and one page for everyone else's."""

from urllib.parse import urlsplit

from flask import Flask, flash, g, jsonify, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import HTTPException, InternalServerError, RequestEntityTooLarge, Unauthorized

from spanloop import disk, limits
from spanloop.errors import ConflictError, ForbiddenError, NotFoundError, SpanloopError, UnavailableError

from .context import is_api
from .receiving import TOO_LARGE

_STATUS = {ForbiddenError: 403, NotFoundError: 404, ConflictError: 409, UnavailableError: 503}
_TOO_LARGE_FOR_STRANGERS = f"Until you sign in, a request may have {limits.STRANGER_BYTES // 1024} KB."
_CODE = {
    400: "invalid",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    409: "conflict",
    413: "too_large",
    503: "unavailable",
}


def install(app: Flask) -> None:
    app.register_error_handler(SpanloopError, _refused)
    app.register_error_handler(HTTPException, _http)


def _refused(error: SpanloopError) -> ResponseReturnValue:
    status = _STATUS.get(type(error), 400)
    came_from = urlsplit(request.referrer or "").path
    if request.method == "POST" and status in (400, 409) and not is_api() and is_local_path(came_from):
        flash(str(error)[:1500], "error")  # a form goes back to its page; a cookie holds little
        return redirect(came_from, 303)
    return _respond(status, str(error))


def _http(error: HTTPException) -> ResponseReturnValue:
    if isinstance(error, CSRFError):
        return _respond(403, str(error.description), "csrf")
    if isinstance(error, Unauthorized) and not is_api():
        wanted = request.full_path.rstrip("?") if request.method == "GET" and request.path != "/" else None
        return redirect(url_for("auth.sign_in", next=wanted), 303)
    if isinstance(error, RequestEntityTooLarge):
        return _respond(413, TOO_LARGE if g.get("user") else _TOO_LARGE_FOR_STRANGERS)
    if isinstance(error, InternalServerError) and disk.is_full(error.original_exception):
        return _respond(503, disk.FULL)
    if isinstance(error, InternalServerError):
        return _respond(500, "Something went wrong on the server. Its log has the details.")
    return _respond(error.code or 500, str(error.description))


def _respond(status: int, message: str, code: str | None = None) -> ResponseReturnValue:
    if is_api():
        body = jsonify(error={"code": code or _CODE.get(status, "error"), "message": message})
        return body, status, {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    if status >= 500:
        g.pop("project", None)  # its menu needs the database, which may be what failed
    return render_template("error.html", status=status, message=message), status


def is_local_path(path: str) -> bool:
    """Browsers read `//host`, `/\\host` and those with tabs in them as another site."""
    return path.startswith("/") and not path.startswith("//") and "\\" not in path and path.isprintable()
