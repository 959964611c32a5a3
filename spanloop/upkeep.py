"""Removing what is no longer needed, so that a site grows only with its documents and reviews."""

from spanloop import uploads
from spanloop.site import Site
from spanloop.store import import_log, imports, jobs

_JOBS_AT_A_TIME = 200


def tidy(site: Site) -> None:
    """Any worker may do it at any time. Models are pruned by the trainings that replace them."""
    uploads.clear_old(site)
    with site.database.read() as connection:
        outdated, dead = jobs.outdated(connection, _JOBS_AT_A_TIME), import_log.dead(connection)
    if outdated:
        with site.database.write() as connection:
            jobs.forget(connection, *outdated)
    for import_id in dead:
        imports.discard(site.database, import_id)
