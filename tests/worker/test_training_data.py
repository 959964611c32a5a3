"""Which documents a round takes as new to the live model."""

from spanloop.fields import reviewing
from spanloop.store import fields
from spanloop.worker import training_data
from tests.measured import add_model
from tests.projects import add_records, make_project, make_user, plain_texts, review, stored_documents


def snapshot(site, project):
    with site.database.read() as connection:
        return training_data.take_snapshot(connection, project.id, thorough=False)


def unseen_texts(site, project):
    return {example.text for example in snapshot(site, project).unseen_and_seen()[0]}


def test_values_are_as_new_as_reviews_however_they_came(site):
    old, confirmed, merged, reviewed, added = plain_texts(5)
    [held_out] = plain_texts(1, held_out=True)
    valued = {"fields": {"LOC": "Oslo"}}
    project = make_project(site, [{"text": old, **valued}, confirmed, merged, reviewed, held_out])
    ids = {each.text: each.id for each in stored_documents(site, project)}
    add_model(site, project, snapshot(site, project).notes)
    assert not unseen_texts(site, project)

    with site.database.write() as connection:
        for text in confirmed, held_out:
            reviewing.confirm(connection, project.id, ids[text], "LOC", "Oslo", None)
    add_records(site, project, [{"text": text, **valued} for text in (merged, added)])
    review(site, project, make_user(site), ids[reviewed])
    assert unseen_texts(site, project) == {confirmed, merged, reviewed, added}
    add_model(site, project, snapshot(site, project).notes)
    assert not unseen_texts(site, project)


def test_the_newest_reviews_are_read_first_when_not_all_fit(site, monkeypatch):
    monkeypatch.setattr(training_data, "_READ_TOGETHER", 2)
    monkeypatch.setattr(training_data, "_MOST_CHARACTERS", {False: 60})
    texts = plain_texts(8)
    project = make_project(site, [{"text": text, "spans": []} for text in texts])
    assert (
        set(texts[-2:])
        <= {example.text for example in snapshot(site, project).training.values()}
        < set(texts)
    )


def test_only_so_much_text_with_known_values_is_read(site):
    project = make_project(site, [{"text": text, "fields": {"LOC": "Oslo"}} for text in plain_texts(5)])
    newest = [each.id for each in stored_documents(site, project)][::-1]
    with site.database.read() as connection:
        assert fields.valued_ids(connection, project.id, held_out=False, most=4, characters=30) == newest[:2]


def test_a_large_project_gives_its_newest_reviews_and_a_sample_of_the_others(site, monkeypatch):
    monkeypatch.setattr(training_data, "_NEWEST_DOCUMENTS", 3)
    monkeypatch.setattr(training_data, "_MOST_DOCUMENTS", {False: 10})
    texts = plain_texts(50)
    taken = snapshot(site, make_project(site, [{"text": text, "spans": []} for text in texts]))
    chosen = {example.text for example in taken.training.values()}
    assert (taken.documents, len(chosen)) == (50, 10)
    assert chosen > set(texts[-3:])
    assert chosen & set(texts[:25])
