import sqlite3
import threading
from contextlib import closing

import pytest
from sqlalchemy import text

from spanloop.errors import UnavailableError
from spanloop.store import database as database_module
from spanloop.store import right_of_way
from spanloop.store.database import Database


@pytest.fixture
def web_and_job(tmp_path):
    with closing(sqlite3.connect(tmp_path / "db")) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; CREATE TABLE written (what)")
    with closing(Database(tmp_path / "db")) as web, closing(Database(tmp_path / "db")) as job:
        web.serve_people()
        yield web, job


def note(connection, items):
    connection.execute(text("INSERT INTO written VALUES (:what)"), [{"what": item} for item in items])


def written(database):
    with database.read() as connection:
        return connection.scalars(text("SELECT what FROM written ORDER BY rowid")).all()


def test_an_annotator_gets_in_between_the_parts_of_a_job(web_and_job, monkeypatch):
    web, job = web_and_job
    monkeypatch.setattr(right_of_way.RightOfWay, "must_give", lambda self, waited: person.is_alive())
    monkeypatch.setattr(right_of_way, "_CLAIM_SECONDS", 60)

    def save():
        with web.write() as connection:
            note(connection, ["review"])

    def write(connection, items):
        note(connection, items)
        if items[0] == 0:
            person.start()
            while not job._right_of_way.is_claimed():
                assert person.is_alive()

    person = threading.Thread(target=save)
    job.write_each(range(100), write)
    person.join()
    rows = written(job)
    assert 0 < rows.index("review") < 100
    assert [row for row in rows if row != "review"] == list(range(100))


def test_a_job_goes_on_though_annotators_never_pause(web_and_job, monkeypatch):
    _, job = web_and_job
    monkeypatch.setattr(right_of_way.RightOfWay, "is_claimed", lambda self: True)
    job.write_each(range(3), note)
    assert written(job) == [0, 1, 2]


def test_a_lock_that_is_never_released_ends_in_an_error(web_and_job, monkeypatch):
    web, job = web_and_job
    monkeypatch.setattr(database_module, "_BUSY_SECONDS", 0)
    with job.write(), pytest.raises(UnavailableError, match="locked"), web.write():
        pass


def test_a_write_is_synced_though_the_one_before_it_was_not(web_and_job):
    web, _ = web_and_job
    for durable, level in ((False, 1), (True, 2)):
        with web.write(durable=durable) as connection:
            assert connection.scalar(text("PRAGMA synchronous")) == level
