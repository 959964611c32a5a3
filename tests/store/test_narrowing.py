import pytest

from spanloop.store import narrowing, source_spans
from tests.projects import add_records, ask, make_project, make_user, plain_texts, review, stored_documents


@pytest.mark.parametrize("most_sorted", [9, 0])
def test_the_latest_reviews_are_the_projects_own_however_they_are_found(site, monkeypatch, most_sorted):
    monkeypatch.setattr(narrowing, "_MOST_SORTED", most_sorted)
    texts, person = plain_texts(4), make_user(site)
    project, other = make_project(site, texts[:2]), make_project(site, texts)
    add_records(site, project, texts[2:])
    ids = [each.id for each in stored_documents(site, project)]
    for position in (1, 3, 2, 0, 0):
        review(site, project, person, ids[position])
    review(site, other, person, stored_documents(site, other)[0].id)
    latest = ask(site, lambda connection: source_spans.reviewed(connection, project.id, 3, held_out=False))
    assert latest == [ids[0], ids[2], ids[3]]
