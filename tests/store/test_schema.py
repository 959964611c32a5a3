from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import text

from spanloop.errors import ConflictError, InputError, SpanloopError, UnavailableError
from spanloop.settings import Settings, read_settings
from spanloop.site import open_site
from spanloop.store import schema
from spanloop.store.database import Database
from spanloop.store.schema import declared_tables
from spanloop.store.word_index import is_declared
from tests.services import free_port


def test_the_migrations_build_exactly_the_tables(site):
    with site.database.read() as connection:
        assert (
            compare_metadata(
                MigrationContext.configure(connection, opts={"include_name": is_declared}), declared_tables()
            )
            == []
        )
        assert ScriptDirectory.from_config(schema.alembic_config(connection)).get_heads() == [schema.REVISION]


def test_a_newer_database_is_left_alone(site):
    with site.database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(ConflictError, match="newer Spanloop"):
        schema.migrate(site.database)


def test_several_commands_may_be_the_first_to_start(installation, database_url):
    installation.environment["SPANLOOP_DATABASE_URL"] = database_url or ""
    with ThreadPoolExecutor(4) as pool:
        links = list(pool.map(lambda name: installation.run("user", "add", name).stdout, "abcd"))
    assert all("/sign-in/" in link for link in links)


def test_sqlite_is_durable_and_private(tmp_path):
    site = open_site(Settings(home=tmp_path / "home"))
    with site.database.read() as connection:
        pragmas = [
            connection.scalar(text(f"PRAGMA {name}"))
            for name in ("journal_mode", "synchronous", "foreign_keys")
        ]
    site.database.close()
    assert pragmas == ["wal", 2, 1]
    assert [path.stat().st_mode & 0o077 for path in (tmp_path / "home", tmp_path / "home/spanloop.db")] == [
        0,
        0,
    ]


def test_an_unreachable_database_is_named_without_its_password(tmp_path):
    url = f"postgresql://spanloop:hunter2@127.0.0.1:{free_port()}/spanloop"
    with pytest.raises(UnavailableError, match="refused") as refusal:
        open_site(Settings(home=tmp_path, database_url=url))
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "value"),
    [("DATABASE_URL", "mysql://x"), ("TRAIN_SECONDS", "soon"), ("PUBLIC_URL", "example.org")],
)
def test_a_wrong_setting_is_named(monkeypatch, tmp_path, name, value):
    monkeypatch.setenv("SPANLOOP_HOME", str(tmp_path))
    monkeypatch.setenv(f"SPANLOOP_{name}", value)
    with pytest.raises(InputError, match=f"SPANLOOP_{name}"):
        open_site(read_settings())


def test_a_database_that_cannot_hold_every_text_or_is_none_is_refused(tmp_path, postgresql_server):
    with psycopg.connect(postgresql_server + "postgres", autocommit=True) as connection:
        connection.execute("CREATE DATABASE latin ENCODING LATIN1 TEMPLATE template0")
    (tmp_path / "notes.txt").write_text("This is not a database. " * 10)
    for url, cause in (
        (postgresql_server + "latin", "LATIN1"),
        (f"sqlite:///{tmp_path}/notes.txt", "not a database"),
    ):
        database = Database(url)
        with pytest.raises(SpanloopError, match=cause):
            schema.migrate(database)
        database.close()
