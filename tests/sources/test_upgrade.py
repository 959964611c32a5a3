from contextlib import closing

from alembic import command

from spanloop.settings import Settings
from spanloop.site import open_site
from spanloop.store import labels, predictions, projects, schema
from spanloop.store.database import Database
from tests.projects import ask
from tests.sources.steps import reports

RELEASED_ROWS = [
    "projects (id, name, guidelines, generation, data_version, data_epoch, attempted_version, attempted_at, "
    "created_at) VALUES (1, 'old', '', 0, 0, 0, 0, 0, 0)",
    "labels (id, project_id, name) VALUES (1, 1, 'PER'), (2, 1, 'LOC')",
    "imports (id, project_id, files, held_out, committed, created_at) "
    "VALUES (1, 1, '[]', false, true, 0), (2, 1, '[]', false, true, 0)",
    "documents (id, project_id, user_key, key_is_number, fingerprint, held_out, state, label_marks, text) "
    "VALUES (1, 1, 'a', false, 1, false, 'unlabelled', ',', 'Ada went to Oslo')",
    "predictions (document_id, source, import_id, label_marks, suggestions, alternatives) VALUES "
    "(1, 'import:1', 1, ',1,', '[[0, 3, 1, null]]', '[]'), "
    "(1, 'import:2', 2, ',2,', '[[12, 16, 2, 0.9]]', '[]')",
]


def test_suggestions_that_the_first_release_imported_are_still_shown_and_teach_nothing(
    tmp_path, database_url
):
    with closing(Database(database_url or tmp_path / "spanloop.db")) as old, old.write() as connection:
        command.upgrade(schema.alembic_config(connection), "0001")
        for rows in RELEASED_ROWS:
            connection.exec_driver_sql(f"INSERT INTO {rows}")
    site = open_site(Settings(home=tmp_path, database_url=database_url))
    with closing(site.database):
        (stored,) = ask(site, predictions.of_documents, ask(site, labels.load, 1), [1])[1]
        assert [span[:5] for span in stored.suggestions] == [(12, 16, "LOC", 0.9, "import")]
        assert [each.teaches for each in reports(site, ask(site, projects.by_id, 1))] == [False]
