"""What a view knows about its request."""

from contextlib import AbstractContextManager

from flask import current_app, g, request
from sqlalchemy import Connection

from spanloop.site import Site
from spanloop.store.projects import Project
from spanloop.store.users import User


def current_site() -> Site:
    site: Site = current_app.extensions["site"]
    return site


def current_user() -> User:
    user: User = g.user
    return user


def current_project() -> Project:
    project: Project = g.project
    return project


def reading() -> AbstractContextManager[Connection]:
    return current_site().database.read()


def writing() -> AbstractContextManager[Connection]:
    return current_site().database.write()


def public_url() -> str:
    """For a link that someone else will follow."""
    return current_site().settings.public_url or request.host_url


def is_api() -> bool:
    return request.path.startswith("/api/")
