"""Tokens, and the limit on sign-in attempts."""

import hashlib
import time
from secrets import token_urlsafe
from typing import Literal, NamedTuple

from sqlalchemy import Connection, and_, bindparam, delete, func, insert, or_, select

from spanloop.errors import ConflictError, NotFoundError
from spanloop.limits import clean_name
from spanloop.store.tables import sign_in_attempts, tokens, users
from spanloop.store.users import SELECT_USER, User
from spanloop.text import fingerprint

Purpose = Literal["api", "link", "session"]

LINK_DAYS = 7
LIFETIME_SECONDS: dict[Purpose, float] = {"link": LINK_DAYS * 86_400, "session": 30 * 86_400}
ATTEMPT_WINDOW_SECONDS = 900
ATTEMPTS_PER_NAME = 10
ATTEMPTS_PER_ADDRESS = 50


class ApiToken(NamedTuple):
    id: int
    name: str | None
    created_at: float


def new_token() -> str:
    return f"sl_{token_urlsafe(32)}"


def digest(token: str) -> str:
    # A token is 256 random bits, so a quick hash protects it as well as a slow one would.
    return hashlib.sha256(token.encode()).hexdigest()


VALID = and_(  # for the parameters that `presented` gives
    tokens.c.digest == bindparam("given"),
    tokens.c.purpose == bindparam("wanted"),
    or_(tokens.c.expires_at.is_(None), tokens.c.expires_at > bindparam("now")),
)
_OWNER = SELECT_USER.join(tokens).where(VALID, users.c.active)


def presented(purpose: Purpose, token: str) -> dict[str, str | float]:
    return {"given": digest(token), "wanted": purpose, "now": time.time()}


def issue(connection: Connection, user: User, purpose: Purpose, name: str = "") -> str:
    """A new token, of which only the hash is stored. A new link replaces the person's earlier one."""
    if not user.active:
        raise ConflictError(
            f"The account {user.name!r} is deactivated. Activate it on the People page first."
        )
    now = time.time()
    connection.execute(delete(tokens).where(tokens.c.expires_at < now))
    if purpose == "link":
        revoke_all(connection, user.id, "link")
    token, named = new_token(), clean_name(name, "token") if name.strip() else None
    expires_at = now + LIFETIME_SECONDS[purpose] if purpose in LIFETIME_SECONDS else None
    values = {"user_id": user.id, "purpose": purpose, "digest": digest(token), "expires_at": expires_at}
    connection.execute(insert(tokens).values(created_at=now, name=named, **values))
    return token


def owner(connection: Connection, purpose: Purpose, token: str) -> User | None:
    row = connection.execute(_OWNER, presented(purpose, token)).first()
    return User(*row) if row else None


def spend(connection: Connection, purpose: Purpose, token: str) -> User | None:
    """End a token, and return its owner to the one caller whose delete took effect."""
    user = owner(connection, purpose, token)
    spent = connection.execute(delete(tokens).where(VALID), presented(purpose, token))
    return user if spent.rowcount else None


def revoke_all(connection: Connection, user_id: int, *purposes: Purpose) -> int:
    own = delete(tokens).where(tokens.c.user_id == user_id, tokens.c.purpose.in_(purposes))
    return connection.execute(own).rowcount


def revoke_one(connection: Connection, user_id: int, token_id: int) -> None:
    own = delete(tokens).where(
        tokens.c.user_id == user_id, tokens.c.purpose == "api", tokens.c.id == token_id
    )
    if not connection.execute(own).rowcount:
        raise NotFoundError(f"You have no token {token_id}. It may have been revoked already.")


def api_tokens(connection: Connection, user_id: int) -> list[ApiToken]:
    query = select(*tokens.c[ApiToken._fields]).where(tokens.c.user_id == user_id, tokens.c.purpose == "api")
    return [ApiToken(*row) for row in connection.execute(query.order_by(tokens.c.id))]


def admit_attempt(connection: Connection, name: str, address: str) -> bool:
    """Count an attempt before its password is checked, so that parallel guesses are counted too."""
    now = time.time()
    attempts = sign_in_attempts.c
    connection.execute(delete(sign_in_attempts).where(attempts.created_at < now - ATTEMPT_WINDOW_SECONDS))
    for condition, most in (
        (attempts.name_hash == fingerprint(name), ATTEMPTS_PER_NAME),
        (attempts.address == address, ATTEMPTS_PER_ADDRESS),
    ):
        if connection.execute(select(func.count()).where(condition)).scalar_one() >= most:
            return False
    connection.execute(
        insert(sign_in_attempts).values(name_hash=fingerprint(name), address=address, created_at=now)
    )
    return True


def forgive_attempts(connection: Connection, name: str) -> None:
    connection.execute(delete(sign_in_attempts).where(sign_in_attempts.c.name_hash == fingerprint(name)))
