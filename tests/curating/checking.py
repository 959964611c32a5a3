"""What the tests of this folder share."""

from collections import Counter

from sqlalchemy import select

from spanloop.memory import votes
from spanloop.reviews import OPEN_STATES
from spanloop.store import labels, tables
from spanloop.store.reviews import state_columns
from tests.projects import ask, span, stored_documents

ADA, OSLO = span(0, 3, "PER"), span(12, 16, "LOC")


def run(site, project, operation):
    return operation.start(site, project.id)


def finals(site, project):
    """Each document's state and spans. It asserts that all that is kept beside the reviews agrees."""
    label_set, stored = ask(site, labels.load, project.id), stored_documents(site, project)
    with site.database.read() as connection:
        rows, phrases, tasks = (
            connection.execute(select(table).where(table.c.project_id == project.id)).all()
            for table in (tables.documents, tables.phrases, tables.tasks)
        )
    assert {row.id: {"state": row.state, "label_marks": row.label_marks} for row in rows} == {
        each.id: state_columns(label_set, each.final) for each in stored
    }
    remembered = Counter()
    for row in phrases:
        for accepted, count in ((True, row.accepted), (False, row.rejected)):
            remembered[row.phrase, label_set.own_names[row.label_id], accepted] = count
    assert remembered == Counter(
        tuple(vote) for each in stored if not each.held_out for vote in votes(each.text, each.final.known)
    )
    assert {row.document_id for row in tasks if row.kind != "check"} == {
        each.id for each in stored if each.final.state in OPEN_STATES
    }
    return [(each.final.state, [tuple(span) for span in each.final.known.spans]) for each in stored]


def ids_of(site, project):
    return [each.id for each in stored_documents(site, project)]
