"""Declaring an endpoint once, for the router, the gate, the parser and the OpenAPI document."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any, Generic, TypeVar, get_type_hints

from flask import Blueprint, Response, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, Field
from pydantic_core import to_json

from spanloop.errors import InputError
from spanloop.store.users import Role
from spanloop.submitting import RowId

from ..access import allow
from ..parsing import from_fields, from_json

blueprint = Blueprint("api", __name__, url_prefix="/api")

Item = TypeVar("Item")
View = Callable[..., Any]


class Paging(BaseModel):
    limit: Annotated[int, Field(ge=1, le=1000)] = 100
    cursor: RowId | None = Field(None, description="The `next_cursor` of the page before.")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next_cursor: int | None


@dataclass(frozen=True)
class Endpoint:
    method: str
    path: str
    role: Role
    view: View
    query: type[BaseModel] | None
    body: type[BaseModel] | None
    returns: type[BaseModel] | str | None
    """The shape of its JSON, or the media type of a file."""
    status: int
    may_be_empty: bool
    takes_files: bool


ENDPOINTS: list[Endpoint] = []


def endpoint(
    method: str,
    path: str,
    role: Role,
    returns: type[BaseModel] | str | None,
    *,
    status: int = 200,
    may_be_empty: bool = False,
    takes_files: bool = False,
) -> Callable[[View], View]:
    """The view's parameters `query` and `body` are parsed as their annotations say. None becomes 204."""

    def register(view: View) -> View:
        hints = get_type_hints(view)
        query, body = hints.get("query"), hints.get("body")
        ENDPOINTS.append(
            Endpoint(method, path, role, view, query, body, returns, status, may_be_empty, takes_files)
        )

        @allow(role)
        @wraps(view)
        def handle(**values: Any) -> ResponseReturnValue:
            # A mistyped filter must not quietly give everything.
            if unknown := request.args.keys() - (query.model_fields if query else ()):
                raise InputError(f"There is no parameter {min(unknown)!r} here.")
            if query:
                values["query"] = from_fields(query, request.args)
            if body:
                values["body"] = from_json(body, request.get_data())
            result = view(**values)
            if result is None:
                return "", 204
            if isinstance(result, Response):
                return result
            return Response(to_json(result, inf_nan_mode="null"), status, mimetype="application/json")

        blueprint.add_url_rule(path, view_func=handle, methods=[method])
        return view

    return register


def page_of(found: list[Item], limit: int, cursor_after: Callable[[Item], int]) -> dict[str, Any]:
    """`found` holds one more than the limit if there is another page."""
    return {
        "items": found[:limit],
        "next_cursor": cursor_after(found[limit - 1]) if len(found) > limit else None,
    }
