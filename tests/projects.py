"""Quick ways to fill and read a project, through the product's own importer and exporter."""

import json
from itertools import count

from spanloop import holdout
from spanloop.exporting import Export, ExportOptions
from spanloop.formats.reading import Reader
from spanloop.formats.source import Source
from spanloop.importing.options import ImportOptions
from spanloop.importing.run import import_records
from spanloop.store import documents, labels, projects, users
from spanloop.submitting import Submission, submit
from spanloop.text import fingerprint

_numbers = count(1)


def is_held_out(text):
    return holdout.is_held_out(fingerprint(text))


def plain_texts(number, *, held_out=False, pattern="Ada went to Oslo on day {}"):
    """Texts that the hash does, or does not, hold out."""
    texts = (pattern.format(day) for day in count())
    return [next(text for text in texts if is_held_out(text) == held_out) for _ in range(number)]


def span(start, end, label, **more):
    return {"start": start, "end": end, "label": label, **more}


def reader_of(site, records):
    """Each record is a dict, a text, or bytes for a raw line."""
    path = site.settings.home / f"records-{next(_numbers)}"
    as_dicts = ({"text": record} if isinstance(record, str) else record for record in records)
    path.write_bytes(
        b"\n".join(each if isinstance(each, bytes) else json.dumps(each).encode() for each in as_dicts)
    )
    return Reader([Source(path, "in.jsonl")])


def add_records(site, project, records, **options):
    return import_records(site.database, project.id, reader_of(site, records), ImportOptions(**options))


def make_project(site, records=(), labels=("PER", "LOC"), **options):
    with site.database.write() as connection:
        project = projects.create(connection, f"project-{next(_numbers)}")
    if records:
        add_records(site, project, records, labels=labels, **options)
    return reloaded(site, project)


def make_user(site, role="annotator"):
    with site.database.write() as connection:
        return users.create(connection, f"person-{next(_numbers)}", role)


def ask(site, function, *arguments):
    """Call a store function in a transaction of its own."""
    with site.database.write() as connection:
        return function(connection, *arguments)


def reloaded(site, project):
    with site.database.read() as connection:
        return projects.by_id(connection, project.id)


def stored_documents(site, project):
    with site.database.read() as connection:
        return list(documents.every(connection, labels.load(connection, project.id)))


def exported(site, project, only=(), **options):
    with site.database.read() as connection:
        data = b"".join(Export(connection, project.id, ExportOptions(labels=only, **options)).chunks())
    return [json.loads(line) for line in data.decode().splitlines()]


def review(site, project, user, document, spans=(), **more):
    body = json.dumps({"document": document, "spans": list(spans), **more})
    return submit(site.database, project.id, user, Submission.model_validate_json(body))
