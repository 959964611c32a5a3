"""Putting the Flask application together."""

from datetime import UTC, datetime, timedelta
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from flask import Flask, Response, request
from flask_wtf.csrf import generate_csrf
from jinja2 import StrictUndefined
from werkzeug.routing import IntegerConverter, Map

from spanloop import limits
from spanloop.site import Site
from spanloop.store import credentials, site_values
from spanloop.wording import counted

from . import access, errors
from .spooling import SpoolingRequest

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


class _RowIdConverter(IntegerConverter):
    def __init__(self, url_map: Map) -> None:
        super().__init__(url_map, max=limits.ROW_ID)


class _ModelNumberConverter(IntegerConverter):
    def __init__(self, url_map: Map) -> None:
        super().__init__(url_map, min=1, max=2**31 - 1)


def create_app(site: Site) -> Flask:
    # In a checkout and in an installed package alike, these folders stand beside this one.
    root = Path(__file__).parent.parent
    app = Flask(__name__, root_path=str(root), static_url_path=f"/static/{_checksum(root / 'static')}")
    app.request_class = SpoolingRequest
    app.extensions["site"] = site
    with site.database.write() as connection:
        app.secret_key = site_values.secret(connection)
    app.config.update(
        MAX_CONTENT_LENGTH=limits.REQUEST_BYTES,
        MAX_FORM_PARTS=limits.FORM_PARTS,
        PERMANENT_SESSION_LIFETIME=timedelta(seconds=credentials.LIFETIME_SECONDS["session"]),
        SEND_FILE_MAX_AGE_DEFAULT=timedelta(days=365),
        SESSION_COOKIE_NAME="spanloop",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=str(site.settings.public_url).startswith("https:"),
        SESSION_REFRESH_EACH_REQUEST=False,  # or a slow poll could write an older cookie back
    )
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.url_map.converters["id"] = _RowIdConverter
    app.url_map.converters["number"] = _ModelNumberConverter
    app.url_map.merge_slashes = False  # it would answer `a//b` with a redirect, before the gate
    app.jinja_env.undefined = StrictUndefined
    app.jinja_env.globals["csrf_token"] = generate_csrf
    app.jinja_env.filters.update(counted=counted, moment=lambda seconds: datetime.fromtimestamp(seconds, UTC))

    access.install(app)
    errors.install(app)
    for found in iter_modules([str(Path(__file__).parent)]):
        if blueprint := getattr(import_module(f".{found.name}", __package__), "blueprint", None):
            app.register_blueprint(blueprint)
    app.after_request(_add_headers)
    return app


def _checksum(folder: Path) -> str:
    """In the address of every script, so that a browser keeps them without asking, until one changes."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:12]


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "no-store"
    return response
