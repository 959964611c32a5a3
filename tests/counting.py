"""Counting rows one by one, to check the running counts against."""

from collections import Counter, defaultdict

from sqlalchemy import select

from spanloop.store import totals
from spanloop.store.count_tables import document_counts
from spanloop.store.tables import documents, imports, projects, reviews


def check_running_counts(site):
    with site.database.read() as connection:
        committed = {None, *connection.scalars(select(imports.c.id).where(imports.c.committed))}
        keys = documents.c["import_id", "state", "held_out"]
        counted = Counter(tuple(row) for row in connection.execute(select(*keys)) if row[0] in committed)
        stored = connection.execute(select(document_counts).where(document_counts.c.documents != 0))
        assert {row[:3]: row.documents for row in stored if row.import_id in committed} == counted
        for project_id in connection.scalars(select(projects.c.id)).all():
            own = select(reviews).join(documents).where(documents.c.project_id == project_id)
            rows = [row for row in connection.execute(own) if row.import_id in committed]
            verdicts = Counter(row.user_id for row in rows if row.status != "skipped")
            assert totals.verdicts(connection, project_id) == verdicts
            assert totals.work_by_person(connection, project_id) == _work(rows)


def _work(rows):
    seen, milliseconds = defaultdict(lambda: defaultdict(set)), Counter()
    for row in rows:
        is_reading = row.status == "done" and row.coverage_id
        if row.user_id and not (row.change_id or row.withdrawn_by) and (is_reading or row.status != "done"):
            seen[row.user_id][row.status].add(row.document_id)
            if is_reading and row.seconds is not None and row.seconds <= 86_400:
                seen[row.user_id]["timed"].add(row.document_id)
                milliseconds[row.user_id] += round(1000 * row.seconds)
    return {
        person: (*(len(own[kind]) for kind in ("done", "flagged", "skipped", "timed")), milliseconds[person])
        for person, own in seen.items()
    }
