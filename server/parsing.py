"""A request's JSON, query or form, as a checked object."""

from collections.abc import Callable
from typing import TypeVar, get_origin

from pydantic import BaseModel, ValidationError
from werkzeug.datastructures import MultiDict

from spanloop.errors import InputError

Shape = TypeVar("Shape", bound=BaseModel)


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
