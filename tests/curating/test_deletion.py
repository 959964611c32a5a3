import io
import json

import pytest
from sqlalchemy import inspect, select
from sqlalchemy import text as sql

from spanloop import uploads
from spanloop.curating import deletion, vast_deletion
from spanloop.curating.bulk import LabelHits
from spanloop.curating.deletion import DeleteDocuments, DeleteProject, UndoImport, chosen_ids
from spanloop.curating.vast_deletion import DeleteMatches
from spanloop.errors import ConflictError, InputError, UnavailableError
from spanloop.importing.options import ImportFile, ImportRequest
from spanloop.store import import_log, jobs, labels, models, projects, vocabulary
from spanloop.store.filters import Filter
from spanloop.store.schema import declared_tables
from spanloop.worker.jobs import run_job
from tests.curating.checking import ADA, OSLO, finals, ids_of, run
from tests.projects import (
    add_records,
    ask,
    exported,
    make_project,
    make_user,
    plain_texts,
    reloaded,
    review,
    span,
)

SECRET = "qzxjkvwy"


def traces(site):
    """The tables and files that hold the secret, or its end, since an index may share a word's start."""
    with site.database.read() as connection:
        found = [
            name
            for name in inspect(connection).get_table_names()
            if SECRET[2:] in str([*map(tuple, connection.execute(sql(f'SELECT * FROM "{name}"')))]).lower()
        ]
    files = (path for path in site.settings.home.rglob("*") if path.is_file())
    return found + [path.name for path in files if SECRET[2:].encode() in path.read_bytes().lower()]


def finish(site, project, kind, parameters):
    run_job(site, job := ask(site, jobs.enqueue, project.id, kind, parameters))
    assert ask(site, jobs.by_id, job).state == "done"


def add_model(site, project, content):
    folder = f"{project.id}/{len(content)}"
    (site.models_folder / folder).mkdir(parents=True)
    (site.models_folder / folder / "fields.json").write_text(content)
    blank = dict.fromkeys(["data_epoch", "documents", "seconds"], 0) | dict.fromkeys(
        ["encoder", "device", "verdict"], ""
    )
    with site.database.write() as connection:
        project = projects.lock(connection, project.id)
        model = models.add(
            connection, project, label_ids=[], folder=folder, data_version=1, scores={}, **blank
        )
        models.go_live(connection, project, model)


@pytest.fixture
def project(site, monkeypatch):
    """Its last two documents hold the secret, and it has spread wherever a text can."""
    project, reviewer = make_project(site, plain_texts(300)), make_user(site, "reviewer")
    add_model(site, project, "from before")
    texts = plain_texts(2, pattern=SECRET.title() + " came on day {} " + "and went on and on " * 300)
    lines = [{"id": f"secret-{n}", "text": text, "meta": {"who": SECRET}} for n, text in enumerate(texts)]
    files = uploads.keep(
        site, [uploads.Upload("in.jsonl", io.BytesIO("\n".join(map(json.dumps, lines)).encode()))]
    )
    for kind in ("preview", "import"):
        finish(site, project, kind, ImportRequest(files=files).model_dump(mode="json"))
    review(site, project, reviewer, ids_of(site, project)[-1], [span(0, 8, "PER")], comment=SECRET)
    run(site, project, LabelHits(user_id=reviewer.id, label="PER", wanted=Filter("all", search=SECRET)))
    finish(site, project, "export", {})
    add_model(site, project, SECRET)
    monkeypatch.setattr(vocabulary, "_STRETCH_DOCUMENTS", 151)
    vocabulary.catch_up(site.database, project.id)
    assert {
        "documents",
        "document_words",
        "vocabularies",
        "phrases",
        "changes",
        "jobs",
        "reviews",
        "fields.json",
    } < set(traces(site))
    return project


def test_deleted_documents_leave_no_trace_and_take_only_the_models_that_knew_them(site, project):
    ids = ask(site, chosen_ids, project.id, 0, Filter("all", search=SECRET))
    operation = DeleteDocuments.of(ids)
    told = ask(site, operation.loss, project.id).describe(False)
    assert all(part in told for part in ("2 documents", "2 reviews", "1 model"))

    assert run(site, project, operation).message == "Deleted 2 documents."
    assert traces(site) == []
    assert len(finals(site, project)) == 300
    assert [path.read_text() for path in site.models_folder.rglob("*.json")] == ["from before"]
    assert (reloaded(site, project).live_model, reloaded(site, project).data_epoch > 0) == (None, True)


def test_a_deleted_project_leaves_no_row_and_no_trace_even_as_a_job(site, project, monkeypatch):
    monkeypatch.setattr(deletion, "_QUICK_SITE_DOCUMENTS", 0)
    run_job(site, run(site, project, DeleteProject()).job)
    assert traces(site) == []
    with site.database.read() as connection:
        tables = declared_tables().sorted_tables
        assert [table.name for table in tables if connection.execute(select(table)).first()] == ["users"]
    assert list(site.models_folder.iterdir()) == []


def test_only_what_was_named_goes_and_never_a_file_of_the_users(site, tmp_path):
    project = make_project(
        site,
        [{"id": "a", "text": "One came. Two went."}, {"id": "ab", "text": "Three. Four."}],
        split="sentences",
    )
    other, own_file = make_project(site, [{"id": "a", "text": "One came."}]), tmp_path / "own.txt"
    own_file.write_text("Five")
    finish(
        site,
        project,
        "import",
        ImportRequest(files=[ImportFile(path=str(own_file), name="own.txt")]).model_dump(mode="json"),
    )
    add_model(site, other, "kept")
    with pytest.raises(InputError, match="Choose the documents"):
        ask(site, chosen_ids, project.id, 0, Filter("all"))

    run(site, project, DeleteDocuments.of(ask(site, chosen_ids, project.id, 0, Filter("all"), ["a"])))
    assert [each["text"] for each in exported(site, project, everything=True)] == ["Three.", "Four.", "Five"]
    assert (own_file.exists(), len(finals(site, other)), reloaded(site, other).live_model) == (True, 1, 1)


def test_models_may_be_kept(site):
    project = make_project(site, [{"text": text, "spans": [ADA]} for text in plain_texts(2)])
    add_model(site, project, "kept")
    run(site, project, DeleteDocuments.of(ids_of(site, project)[:1], keep_models=True))
    assert [path.read_text() for path in site.models_folder.rglob("*.json")] == ["kept"]
    assert (reloaded(site, project).live_model, reloaded(site, project).data_epoch > 0) == (1, True)


def test_an_undone_import_leaves_the_project_as_it_was_and_can_be_made_again(site):
    first, second, third = plain_texts(3)
    project = make_project(site, [{"id": 1, "text": first, "spans": [ADA]}, {"id": 2, "text": second}])
    before = finals(site, project), exported(site, project, everything=True)
    wrong = [
        {"id": 1, "text": first, "spans": [OSLO]},
        {"id": 2, "text": second, "spans": [ADA], "source": "model"},
        {"id": 3, "text": third, "spans": [span(0, 3, "JUNK")]},
    ]
    add_records(site, project, wrong)
    undo = UndoImport(import_id=ask(site, import_log.latest_of, project.id, "in.jsonl"))
    told = ask(site, undo.loss, project.id).describe(False)
    assert all(part in told for part in ("1 document,", "reviews of 1 document", "uses: JUNK"))

    run(site, project, undo)
    assert (finals(site, project), exported(site, project, everything=True)) == before
    with pytest.raises(ConflictError, match="already"):
        run(site, project, undo)
    assert add_records(site, project, wrong).new_labels == ["JUNK"]
    assert list(ask(site, labels.load, project.id).ids) == ["PER", "LOC", "JUNK"]


def test_a_deletion_that_has_no_room_to_rewrite_the_files_ends_and_says_so(site, monkeypatch):
    def full(_):
        raise UnavailableError("The disk is full.")

    monkeypatch.setattr(deletion.erasing, "scrub", full)
    project = make_project(site, plain_texts(2))
    outcome = DeleteDocuments.of(ids_of(site, project)[:1]).perform(site, project.id, lambda *_: None)
    assert outcome.message.startswith("Deleted 1 document.\nThe database's files keep a copy")
    assert len(ids_of(site, project)) == 1


def test_matches_go_only_if_they_are_the_ones_counted_and_leave_no_trace_of_the_search(site):
    project, admin = make_project(site, [f"One {SECRET}.", "Another."]), make_user(site, "admin")
    counting = DeleteMatches(user_id=admin.id, wanted=Filter("all", search=SECRET))

    def done(operation):
        run_job(site, job_id := run(site, project, operation).job)
        return ask(site, jobs.by_id, job_id)

    def confirmed():
        return counting.model_copy(update={"confirmed": counting.counted_by(done(counting)).confirmation})

    count, stale = done(counting), confirmed()
    assert counting.counted_by(count).loss.documents == 1
    assert counting.model_copy(update={"wanted": Filter("all", search="one")}).counted_by(count) is None
    run(site, project, DeleteDocuments.of(ids_of(site, project)[:1]))
    add_records(site, project, [f"A late {SECRET}."])
    assert done(stale).error == deletion.CHANGED
    assert len(finals(site, project)) == 2
    run_job(site, done(confirmed()).result["job"])
    assert len(finals(site, project)) == 1
    assert all(name.startswith("records-") for name in traces(site))  # the files that this test imported


def test_a_deletion_that_is_cancelled_while_it_looks_for_its_matches_queues_nothing(site, monkeypatch):
    project, admin = make_project(site, plain_texts(2)), make_user(site, "admin")
    operation = DeleteMatches(user_id=admin.id, wanted=Filter("all", search="Oslo"))
    run_job(site, job_id := run(site, project, operation).job)
    operation.confirmed = operation.counted_by(ask(site, jobs.by_id, job_id)).confirmation
    job_id = run(site, project, operation).job

    def cancelling(*arguments):
        ask(site, jobs.cancel, job_id)
        return chosen_ids(*arguments)

    monkeypatch.setattr(vast_deletion, "chosen_ids", cancelling)
    run_job(site, job_id)
    assert (ask(site, jobs.by_id, job_id).state, ask(site, jobs.unfinished, project.id)) == ("cancelled", [])
