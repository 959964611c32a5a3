"""A project's pages, in a few sections. A person sees those that their role opens."""

from collections.abc import Callable
from typing import NamedTuple

from flask import Blueprint, current_app, request, url_for

from spanloop.store import fields

from .access import RULES
from .context import current_project, current_user, reading

blueprint = Blueprint("navigation", __name__)

_SECTIONS: dict[str, dict[str, str]] = {
    "Annotate": {"documents.annotate": "Annotate"},
    "Documents": {
        "documents.show": "Documents",
        "search.show": "Search",
        "transfer.upload_form": "Upload",
        "transfer.export_form": "Export",
    },
    "Fields": {"field_review.show": "Field review", "fields.report": "Report"},
    "Quality": {
        "adjudication.queue": "Review",
        "mistakes.show": "Mistakes",
        "agreement.show": "Agreement",
    },
    "Model": {"progress.show": "Progress", "models.show": "Models", "trying.show": "Try it"},
    "Set-up": {
        "labels.show": "Labels",
        "fields.show": "Field settings",
        "sources.show": "Sources",
        "team.show": "Team",
        "changes.show": "Changes",
    },
}
_REACHED_FROM = {"history": "documents", "deletion": "changes"}
"""Blueprints with no page above, and the one that each is shown under."""


class Link(NamedTuple):
    text: str
    url: str
    current: bool


class Menu(NamedTuple):
    sections: list[Link]
    pages: list[Link]
    """Of the current section, if it has several."""


@blueprint.app_context_processor
def _offer_menu() -> dict[str, Callable[[], object]]:
    return {"project_menu": project_menu, "has_fields": has_fields}


def has_fields() -> bool:
    with reading() as connection:
        return bool(fields.load(connection, current_project().id))


def project_menu() -> Menu:
    here = _nearest_page()
    menu = Menu([], [])
    for title, pages in _SECTIONS.items():
        if title == "Fields" and here not in pages and not has_fields():
            continue
        links = [
            Link(text, url_for(endpoint, project=current_project().name), endpoint == here)
            for endpoint, text in pages.items()
            if _is_offered(endpoint)
        ]
        if links:
            # Someone who has just one page of a section is shown that page's name.
            menu.sections.append(Link(title if links[1:] else links[0].text, links[0].url, here in pages))
        if here in pages and links[1:]:
            menu.pages.extend(links)
    return menu


def _is_offered(endpoint: str) -> bool:
    rule = RULES[current_app.view_functions[endpoint]]
    return rule == "anyone" or current_user().at_least(rule)


def _nearest_page() -> str | None:
    """The page asked for, or else the first in its blueprint, from which one gets to it."""
    listed = [endpoint for pages in _SECTIONS.values() for endpoint in pages if _is_offered(endpoint)]
    if request.endpoint in listed:
        return request.endpoint
    family = _REACHED_FROM.get(request.blueprint or "", request.blueprint)
    related = [endpoint for endpoint in listed if endpoint.partition(".")[0] == family]
    return next((endpoint for endpoint in related if endpoint != "documents.annotate"), None)
