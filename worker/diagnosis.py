"""Whether this machine and this site can do the work, and what to do if not."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing
from typing import Literal

from redis import Redis, RedisError

from spanloop import trained
from spanloop.activity import worker_problem
from spanloop.errors import ShortOfMemoryError, SpanloopError
from spanloop.model.hardware import best_device, describe, has_bfloat16, has_int8
from spanloop.site import Site, open_site
from spanloop.store import jobs, projects

Finding = tuple[Literal["ok", "note", "fault"], str]

_ROOM_FOR_A_MODEL = 1e9


def findings() -> Iterator[Finding]:
    try:
        site = open_site()
    except SpanloopError as error:
        yield "fault", str(error)
        return
    with closing(site.database):
        yield "ok", f"The {'SQLite' if site.database.is_sqlite else 'PostgreSQL'} database is up to date."
        yield _home(site)
        if site.settings.redis_url:
            yield _redis(site.settings.redis_url)
        for lane in jobs.LANES:
            with site.database.read() as connection:
                problem = worker_problem(connection, site.settings, lane)
            yield (
                ("note", f"Lane {lane}: {problem}")
                if problem
                else ("ok", f"A worker serves the lane {lane}.")
            )
        device = best_device()
        predicting = ", and predict in int8" if has_int8(device) else ""
        yield "ok", f"Models train here on {describe(device, has_bfloat16(device))}{predicting}."
        yield from _live_models(site)
    if shutil.which("tesseract"):
        yield "ok", "Tesseract reads scanned pages."
    else:
        yield "note", "Scanned pages will have no text. To read them, install Tesseract."


def _home(site: Site) -> Finding:
    home = site.settings.home
    try:
        tempfile.TemporaryFile(dir=home).close()
    except OSError as error:
        return "fault", f"Can't write in {home}: {error.strerror}. Check its owner and its disk."
    free = shutil.disk_usage(home).free
    if free < _ROOM_FOR_A_MODEL:
        return "fault", f"{home} has {free / 1e9:.1f} GB free, which may not hold a model. Free some space."
    return "ok", f"{home} has {free / 1e9:,.0f} GB free."


def _redis(url: str) -> Finding:
    try:
        with Redis.from_url(url, socket_connect_timeout=2, socket_timeout=2) as redis:
            redis.ping()
    except (RedisError, ValueError) as error:
        return "fault", f"Redis can't be used: {error} Start it, or check SPANLOOP_REDIS_URL."
    return "ok", "Redis answers."


def _live_models(site: Site) -> Iterator[Finding]:
    with site.database.read() as connection:
        with_models = [project for project in projects.listing(connection) if project.live_model]
    for project in with_models:
        try:
            damage = trained.damage(site, project.id)
        except ShortOfMemoryError as error:
            damage = str(error)
        if damage:
            yield "fault", f"Project {project.name}: {damage}"
        else:
            yield "ok", f"Project {project.name}: model {project.live_model} loads and predicts."
