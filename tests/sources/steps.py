"""Adding sources and running their jobs, as a page and a worker would."""

import random

from spanloop.handout import next_document
from spanloop.sources import managing, reporting
from spanloop.sources.definitions import draft_from
from spanloop.store import jobs, labels
from spanloop.worker.jobs import run_job
from tests.projects import ask, reloaded


def words(label, *entries, **more):
    return {"definition": {"kind": "words", "entries": entries}, "label": label, **more}


def work(site):
    """Run every waiting job but trainings, and return those that still wait."""
    while waiting := [job for job in ask(site, jobs.ready, jobs.LANES) if job.kind != "train"]:
        run_job(site, waiting[0].id)
        assert not ask(site, jobs.by_id, waiting[0].id).error
    return [job.kind for job in ask(site, jobs.ready, jobs.LANES)]


def add_source(site, project, values):
    source_id = ask(site, managing.add, project.id, draft_from(values))
    work(site)
    return source_id


def reports(site, project):
    return ask(site, reporting.described, ask(site, labels.load, project.id))


def next_view(site, project, user):
    return next_document(site.database, reloaded(site, project), user, random.Random(0))


def shown(view):
    return [(view.text[span.start : span.end], span.label, span.source, span.by) for span in view.suggestions]
