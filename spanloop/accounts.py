"""Getting people in: the first admin, and one-time links."""

from itertools import count

from sqlalchemy import Connection

from spanloop.settings import DEFAULT_PORT, Settings
from spanloop.store import credentials, site_values, users
from spanloop.store.users import User


def admin_without_password(connection: Connection) -> User | None:
    """The admin who needs a link because no admin has a password. On the first start, a new one."""
    admins = users.admins(connection)
    if admins:
        return None if any(admin.password_hash for admin in admins) else admins[0]
    names = (f"admin{number if number > 1 else ''}" for number in count(1))
    return users.create(connection, next(name for name in names if not users.find(connection, name)), "admin")


def site_url(connection: Connection, settings: Settings) -> str:
    """For a command, which has no request to tell it: the address at which `serve` last ran."""
    return settings.public_url or site_values.get(connection, "url") or f"http://127.0.0.1:{DEFAULT_PORT}"


def sign_in_link(connection: Connection, user: User, url: str) -> str:
    return f"{url.rstrip('/')}/sign-in/{credentials.issue(connection, user, 'link')}"
