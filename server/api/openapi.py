"""The OpenAPI document, built from the endpoints as they are declared."""

import inspect
import re
from functools import cache
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from .routing import ENDPOINTS, Endpoint, endpoint

_VARIABLE = re.compile(r"<(?:(\w+):)?(\w+)>")
_BYTES = {"type": "string", "format": "binary"}


class Cause(BaseModel):
    code: str
    message: str


class Error(BaseModel):
    error: Cause


@endpoint("GET", "/openapi.json", "annotator", "application/json")
def openapi() -> dict[str, Any]:
    """This document."""
    return _document()


@cache
def _document() -> dict[str, Any]:
    shapes = {
        shape for each in ENDPOINTS for shape in (each.body, each.returns, Error) if isinstance(shape, type)
    }
    mode: JsonSchemaMode = "validation"
    ordered = [(shape, mode) for shape in sorted(shapes, key=lambda shape: shape.__name__)]
    references, schemas = models_json_schema(ordered, ref_template="#/components/schemas/{model}")
    content = {
        shape: {"application/json": {"schema": reference}} for (shape, _), reference in references.items()
    }
    paths: dict[str, dict[str, Any]] = {}
    for each in ENDPOINTS:
        paths.setdefault("/api" + _VARIABLE.sub(r"{\2}", each.path), {})[each.method.lower()] = _operation(
            each, content
        )
    return {
        "openapi": "3.1.0",
        "info": {"title": "Spanloop", "version": version("spanloop")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(each: Endpoint, content: dict[Any, Any]) -> dict[str, Any]:
    responses: dict[str, Any] = {"default": {"description": "An error.", "content": content[Error]}}
    if each.returns:
        answer = {each.returns: {}} if isinstance(each.returns, str) else content[each.returns]
        responses[str(each.status)] = {"description": "Done.", "content": answer}
    if each.may_be_empty or not each.returns:
        responses["204"] = {"description": "Nothing to return."}
    operation = {
        "operationId": each.view.__name__,
        "description": f"{inspect.getdoc(each.view)}\n\nNeeds the role {each.role}.",
        "parameters": _parameters(each),
        "responses": responses,
    }
    if each.body:
        required = any(field.is_required() for field in each.body.model_fields.values())
        operation["requestBody"] = {"required": required, "content": content[each.body]}
    if each.takes_files:
        form = {"type": "object", "properties": {"files": {"type": "array", "items": _BYTES}}}
        kinds = {"application/octet-stream": {"schema": _BYTES}, "multipart/form-data": {"schema": form}}
        operation["requestBody"] = {"required": True, "content": kinds}
    return operation


def _parameters(each: Endpoint) -> list[dict[str, Any]]:
    parameters = [
        {
            "name": name,
            "in": "path",
            "required": True,
            "schema": {"type": "integer", "minimum": 1} if converter else {"type": "string"},
        }
        for converter, name in _VARIABLE.findall(each.path)
    ]
    for name, schema in (each.query.model_json_schema()["properties"] if each.query else {}).items():
        # A query has no null: a parameter is just left out.
        plain = next(option for option in schema.pop("anyOf", [{}]) if option.get("type") != "null")
        described = {key: value for key, value in schema.items() if value is not None}
        parameters.append({"name": name, "in": "query", "schema": described | plain})
    return parameters
