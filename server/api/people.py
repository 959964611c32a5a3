"""Accounts and API tokens."""

from typing import Any

from pydantic import BaseModel, Field

from spanloop import accounts
from spanloop.store import credentials, members, users
from spanloop.store.users import Role

from ..context import current_user, public_url, reading, writing
from .routing import Page, Paging, endpoint, page_of


class Account(BaseModel):
    id: int
    name: str
    role: Role
    active: bool
    projects: list[str] = Field(description="Those that they can see.")


class Link(BaseModel):
    link: str = Field(description="It works once, and is not shown again.")


def _account(person_id: int) -> Account:
    with reading() as connection:
        person = users.by_id(connection, person_id)
        names = [project.name for project in members.projects_of(connection, person)]
    return Account.model_validate(person._asdict() | {"projects": names})


@endpoint("GET", "/people", "admin", Page[Account])
def list_people(query: Paging) -> dict[str, Any]:
    """The accounts, oldest first."""
    with reading() as connection:
        ids = [person.id for person in users.listing(connection) if person.id > (query.cursor or 0)]
    page = page_of(ids, query.limit, int)
    return page | {"items": [_account(person_id) for person_id in page["items"]]}


class NewAccount(BaseModel, strict=True, extra="forbid"):
    name: str
    role: Role = "annotator"
    projects: list[str] = Field([], description="Without any, they can work in the projects that are open.")


class AccountWithLink(Account, Link):
    pass


@endpoint("POST", "/people", "admin", AccountWithLink, status=201)
def add_person(body: NewAccount) -> AccountWithLink:
    """Add a person, and get their one-time sign-in link."""
    with writing() as connection:
        person = accounts.add_person(connection, body.name, body.role, body.projects)
        link = accounts.sign_in_link(connection, person, public_url())
    return AccountWithLink(link=link, **dict(_account(person.id)))


class AccountChange(BaseModel, strict=True, extra="forbid"):
    role: Role | None = None
    active: bool | None = None


@endpoint("PATCH", "/people/<id:person>", "admin", Account)
def change_person(person: int, body: AccountChange) -> Account:
    """Change an account's role, or deactivate it, which ends its sign-ins, links and tokens."""
    with writing() as connection:
        accounts.change_person(connection, users.by_id(connection, person), body.role, body.active)
    return _account(person)


@endpoint("POST", "/people/<id:person>/reset-password", "admin", Link)
def reset_password(person: int) -> Link:
    """Remove a person's password, sign them out, and get a link with which they set another."""
    with writing() as connection:
        return Link(link=accounts.reset_link(connection, users.by_id(connection, person), public_url()))


@endpoint("DELETE", "/people/<id:person>/tokens", "admin", None)
def revoke_tokens(person: int) -> None:
    """Revoke all of a person's API tokens."""
    with writing() as connection:
        credentials.revoke_all(connection, users.by_id(connection, person).id, "api")


class Token(BaseModel):
    id: int
    name: str | None
    created_at: float


class Tokens(BaseModel):
    tokens: list[Token]


@endpoint("GET", "/tokens", "annotator", Tokens)
def list_tokens() -> dict[str, Any]:
    """Your API tokens, without their secrets."""
    with reading() as connection:
        return {
            "tokens": [token._asdict() for token in credentials.api_tokens(connection, current_user().id)]
        }


@endpoint("DELETE", "/tokens/<id:token>", "annotator", None)
def revoke_token(token: int) -> None:
    """Revoke one of your API tokens."""
    with writing() as connection:
        credentials.revoke_one(connection, current_user().id, token)
