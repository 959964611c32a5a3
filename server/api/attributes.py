"""Span attributes, such as sentiment."""

from pydantic import BaseModel, Field

from spanloop import attribute_setup
from spanloop.store import attributes

from ..context import current_project, reading, writing
from .routing import endpoint


class Attributes(BaseModel):
    attributes: dict[str, list[str]] = Field(description="Each one's values, by its name.")


@endpoint("GET", "/projects/<project>/attributes", "annotator", Attributes)
def list_attributes() -> Attributes:
    """The span attributes. In reviews and predictions, each is a key on its span."""
    with reading() as connection:
        return Attributes(attributes=attributes.load(connection, current_project().id))


class Attribute(BaseModel, strict=True, extra="forbid"):
    name: str
    values: list[str]


@endpoint("POST", "/projects/<project>/attributes", "admin", Attributes)
def declare_attribute(body: Attribute) -> Attributes:
    """Add a span attribute, or give it other values."""
    with writing() as connection:
        attribute_setup.declare(connection, current_project().id, body.name, body.values)
    result: Attributes = list_attributes()
    return result


class AttributeName(BaseModel):
    name: str


@endpoint("DELETE", "/projects/<project>/attributes", "admin", None)
def remove_attribute(query: AttributeName) -> None:
    """Stop showing and learning an attribute. Its values stay on their spans."""
    with writing() as connection:
        attribute_setup.remove(connection, current_project().id, query.name)
