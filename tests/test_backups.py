import json
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest
from sqlalchemy import select

from spanloop.backups import back_up, restore
from spanloop.errors import ConflictError, InputError
from spanloop.settings import Settings
from spanloop.site import open_site
from spanloop.store import projects, schema, word_index
from tests.pdf_files import make_pdf
from tests.projects import add_records, ask, exported, make_project, make_user, review, span
from tests.services import free_port
from tests.test_pdf_imports import add_files
from tests.travel import travel_records, unlabelled

AWKWARD = {"id": 7, "text": "a\0b\r\n\u2028😀\\ Ada", "meta": {"n": 1.5}, "spans": [span(9, 12, "PER")]}


def quietly(*_):
    pass


def everything(site):
    with site.database.read() as connection:
        rows = {
            name: sorted(connection.execute(select(table)).all(), key=repr)
            for name, table in schema.declared_tables().tables.items()
        }
        words = word_index.document_words
        return rows, connection.execute(select(words.c.rowid, words.c.words).order_by(words.c.rowid)).all()


def backed_up(site, path, on_progress=quietly):
    with path.open("wb") as file:
        assert back_up(site, file, on_progress) == []
    return path


def test_a_site_moves_whole_to_the_other_kind_of_database_and_work_goes_on(site, tmp_path, request):
    project = make_project(site, [AWKWARD, *travel_records(5), *unlabelled(travel_records(5, seed=1))])
    add_files(site, project, {"deal.pdf": make_pdf("Signed by Acme")})
    review(site, project, make_user(site), 7, [span(0, 2, "LOC")], seconds=0.1 + 0.2)
    before, added = everything(site), []

    def meanwhile(*_):
        if not added:
            added.append(add_records(site, project, ["It came in during the backup."]))

    backup = backed_up(site, tmp_path / "site.zip", meanwhile)
    other = request.getfixturevalue("postgresql_url") if site.database.is_sqlite else None
    settings = Settings(home=tmp_path / "new", database_url=other)
    restore(backup, settings, quietly)
    with closing((moved := open_site(settings)).database):
        assert everything(moved) == before
        add_records(moved, project, ["It came in during the backup."])
        assert exported(moved, project, everything=True) == exported(site, project, everything=True)


def test_a_damaged_backup_leaves_the_database_unused_and_a_used_one_is_never_touched(tmp_path, database_url):
    with closing((site := open_site(Settings(home=tmp_path / "home"))).database):
        project = make_project(site, travel_records(5))
        backup = backed_up(site, tmp_path / "site.zip")
    (tmp_path / "cut.zip").write_bytes(backup.read_bytes()[:-30])
    with ZipFile(backup) as whole, ZipFile(tmp_path / "lacking.zip", "w") as lacking:
        for name in set(whole.namelist()) - {"tables/reviews.jsonl"}:
            lacking.writestr(name, whole.read(name))

    settings = Settings(home=tmp_path / "new", database_url=database_url)
    for name in ("cut.zip", "lacking.zip"):
        with pytest.raises(InputError, match="not a whole Spanloop backup"):
            restore(tmp_path / name, settings, quietly)
    restore(backup, settings, quietly)
    with pytest.raises(ConflictError, match="already in use"):
        restore(backup, settings, quietly)
    with closing((restored := open_site(settings)).database):
        assert [each.name for each in ask(restored, projects.listing)] == [project.name]


def test_the_commands_carry_a_model_over_and_the_doctor_finds_it_damaged(installation):
    with ZipFile(Path(__file__).parent / "released/0.1.0.zip") as released:
        released.extractall(installation.folder)
    installation.run("backup", "site.zip")
    assert (installation.folder / "site.zip").stat().st_mode & 0o077 == 0
    home = installation.folder / "new"
    installation.environment["SPANLOOP_HOME"] = str(home)
    installation.run("restore", "site.zip")
    assert "model 1 loads and predicts" in installation.run("doctor").stdout

    next(home.glob("models/*/*/weights.safetensors")).write_bytes(b"")
    installation.environment["SPANLOOP_REDIS_URL"] = f"redis://:hunter2@127.0.0.1:{free_port()}"
    result = installation.run("doctor", check=False)
    faults = [line for line in result.stdout.splitlines() if line.startswith("fault")]
    assert (result.returncode, len(faults)) == (1, 2)
    assert "Redis" in faults[0]
    assert "weights.safetensors" in faults[1]
    assert "hunter2" not in result.stdout + result.stderr


def test_a_backup_of_an_earlier_schema_is_migrated(tmp_path, database_url, monkeypatch):
    with ZipFile(Path(__file__).parent / "released/0.1.0.zip") as released:
        released.extractall(tmp_path)
    with monkeypatch.context() as earlier:
        earlier.setattr(schema, "REVISION", "0001")
        with closing((site := open_site(Settings(home=tmp_path / "home"))).database):
            backup = backed_up(site, tmp_path / "site.zip")
    settings = Settings(home=tmp_path / "new", database_url=database_url)
    restore(backup, settings, quietly)
    with closing((restored := open_site(settings)).database):
        export = exported(restored, ask(restored, projects.by_name, "trips"), everything=True)
        assert export == json.loads((tmp_path / "expected.json").read_text())["export"]
        assert len(everything(restored)[1]) == len(export)
