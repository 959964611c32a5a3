"""Chores that nobody waits for: removing what is no longer needed, and listing words for search."""

from spanloop import uploads
from spanloop.site import Site
from spanloop.store import import_log, imports, jobs, projects, vocabulary

_JOBS_AT_A_TIME = 200


def tidy(site: Site) -> None:
    """Any worker may do it at any time. Models are pruned by the trainings that replace them."""
    uploads.clear_old(site)
    with site.database.read() as connection:
        outdated = jobs.outdated(connection, _JOBS_AT_A_TIME)
        listed = projects.listing(connection)
    if outdated:
        with site.database.write() as connection:
            jobs.forget(connection, *outdated)
    discard_dead_imports(site)
    for project in listed:
        vocabulary.catch_up(site.database, project.id)


def discard_dead_imports(site: Site) -> None:
    with site.database.read() as connection:
        dead = import_log.dead(connection)
    for import_id in dead:
        imports.discard(site.database, import_id)
