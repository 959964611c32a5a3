"""Two servers that start at once, on a database that needs setting up or bringing up to date."""

import os
import sqlite3
import urllib.request
from contextlib import closing, contextmanager

import psycopg
import pytest
from alembic import command

from spanloop.settings import Settings
from spanloop.site import unmigrated_site
from spanloop.store import schema
from tests.services import free_port, open_files, wait_for

_RELEASED_REVISION = "0008"


@contextmanager
def held_back(site, database_url):
    """Gives a function that tells whether these processes have all come to the lock."""
    if database_url:
        with psycopg.connect(database_url) as blocker:
            blocker.execute("SELECT pg_advisory_xact_lock(%s)", [schema._POSTGRESQL_LOCK])
            waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted"
            yield lambda processes: blocker.execute(waiting).fetchone()[0] == len(processes)
        return
    file = site.settings.home / "spanloop.db"
    with closing(sqlite3.connect(file, isolation_level=None)) as blocker:
        blocker.execute("BEGIN IMMEDIATE")
        yield lambda processes: all(each.poll() or has_open(each, file) for each in processes)


def has_open(process, file):
    return any(os.path.samestat(each, file.stat()) for each in open_files(process))


@pytest.mark.parametrize("is_new", [True, False], ids=["new", "released"])
def test_two_servers_migrate_at_once(installation, database_url, redis_server, is_new):
    installation.environment |= {
        "SPANLOOP_DATABASE_URL": database_url or "",
        "SPANLOOP_REDIS_URL": redis_server.url,
    }
    site = unmigrated_site(Settings(home=installation.folder / "home", database_url=database_url))
    with closing(site.database):
        if not is_new:
            with schema._changing(site.database) as connection:
                command.upgrade(schema.alembic_config(connection), _RELEASED_REVISION)
        ports = installation.port, free_port()
        with held_back(site, database_url) as have_come:
            servers = [installation.start("serve", "--port", port) for port in ports]
            wait_for(lambda: have_come(servers))
        wait_for(lambda: installation.log.count("one-time") == 2 or any(each.poll() for each in servers))
        assert [each.poll() for each in servers] == [None, None], installation.log
        for port in ports:
            with urllib.request.urlopen(f"http://127.0.0.1:{port}/healthz") as response:
                assert response.status == 200
        with site.database.read() as connection:
            assert connection.exec_driver_sql("SELECT * FROM alembic_version").all() == [(schema.REVISION,)]
            assert connection.exec_driver_sql("SELECT name FROM users").all() == [("admin",)]
