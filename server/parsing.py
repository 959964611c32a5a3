"""A request's JSON, query or form, as a checked object."""

from collections.abc import Callable
from typing import Any, TypeVar, get_origin

from pydantic import BaseModel, Field, ValidationError
from werkzeug.datastructures import MultiDict

from spanloop.errors import InputError
from spanloop.store.filters import Filter, Show

Shape = TypeVar("Shape", bound=BaseModel)


class Filtering(BaseModel):
    """A choice of a project's documents."""

    show: Show = "all"
    label: str = ""
    search: str = Field(
        default="",
        description="An id, or whole words in a row. With `*` at an end, the word there may go on.",
    )
    person: str = Field(default="", description="Someone who has reviewed it.")
    meta: list[str] = Field(default=[], description="KEY=VALUE, each of which its meta must hold.")

    def wanted(self, *, or_suggested: bool = True) -> Filter:
        return Filter(self.show, self.label, self.search.strip(), self.person, self.meta, or_suggested)

    def as_query(self) -> dict[str, Any]:
        """For a link or a form that carries the choice on."""
        return {name: value for name in Filtering.model_fields if (value := getattr(self, name))}


def from_json(shape: type[Shape], data: bytes) -> Shape:
    return _checked(lambda: shape.model_validate_json(data or b"{}"))


def from_fields(shape: type[Shape], given: MultiDict[str, str]) -> Shape:
    """A field that was left empty is not given."""
    values: dict[str, str | list[str]] = {}
    for name, field in shape.model_fields.items():
        if filled := [value for value in given.getlist(name) if value]:
            values[name] = filled if get_origin(field.annotation) is list else filled[-1]
    return _checked(lambda: shape.model_validate(values))


def _checked(validate: Callable[[], Shape]) -> Shape:
    try:
        return validate()
    except ValidationError as error:
        problems = (
            f"{'.'.join(map(str, each['loc'])) or 'The body'}: {each['msg']}." for each in error.errors()[:5]
        )
        raise InputError(" ".join(problems)) from None
