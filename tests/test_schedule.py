from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import pytest

from spanloop import activity, schedule
from spanloop.errors import ConflictError
from spanloop.settings import Settings
from spanloop.store import jobs, projects, workers
from tests.projects import add_records, make_project, plain_texts, reloaded, span


def reviewed(texts):
    return [{"text": text, "spans": [span(0, 3, "PER")]} for text in texts]


def waiting(site, project):
    with site.database.read() as connection:
        return [job.kind for job in jobs.unfinished(connection, project.id)]


def notices(site, project):
    with site.database.read() as connection:
        return " | ".join(
            each.text for each in activity.notices(connection, reloaded(site, project), site.settings)
        )


def test_enough_new_reviews_start_one_training_however_many_workers_look(site):
    texts = plain_texts(5)
    project = make_project(site, reviewed(texts[:4] + plain_texts(5, held_out=True)))
    schedule.advance(site.database, site.settings)
    assert waiting(site, project) == []
    assert "4 of the 5 needed" in notices(site, project)
    add_records(site, project, reviewed(texts[4:]))
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: schedule.advance(site.database, site.settings), range(6)))
    assert waiting(site, project) == ["train"]


@pytest.mark.parametrize(("learnt", "further"), [(0, 5), (20, 5), (100, 20), (10_000, 30)])
def test_rounds_come_further_apart_as_reviews_grow(learnt, further):
    project = SimpleNamespace(attempted_version=learnt, data_version=learnt)
    assert schedule.reviews_until_training(project, Settings()) == further


def test_the_timer_picks_up_fewer_and_a_cancelled_training_stays_cancelled_until_then(site):
    site = replace(site, settings=site.settings.model_copy(update={"retrain_after_reviews": 7}))
    project = make_project(site, reviewed(plain_texts(6)))
    assert "A model trains after 1 more review." in notices(site, project)
    for _ in range(2):
        schedule.advance(site.database, site.settings)
        assert waiting(site, project) == []
        with site.database.write() as connection:
            projects.change(connection, project.id, attempted_at=0)
        schedule.advance(site.database, site.settings)
        assert waiting(site, project) == ["train"]
        with site.database.write() as connection:
            jobs.cancel(connection, jobs.unfinished(connection, project.id)[0].id)


@pytest.mark.parametrize(
    ("records", "reason"),
    [
        (reviewed(plain_texts(4)), "4 of the 5 needed"),
        ([{"text": text, "spans": []} for text in plain_texts(12)], "has a span yet"),
    ],
)
def test_too_few_reviews_are_explained_instead_of_tried(site, records, reason):
    project = make_project(site, records)
    schedule.advance(site.database, site.settings)
    assert waiting(site, project) == []
    assert reason in notices(site, project)
    with pytest.raises(ConflictError, match=reason), site.database.write() as connection:
        schedule.request_training(connection, project.id)


def test_a_missing_worker_is_named(site):
    project = make_project(site)
    for lane, problem, shown in (("interactive", None, "No worker"), ("batch", "No Redis", "No Redis")):
        with site.database.write() as connection:
            workers.check_in(connection, "one", [lane], problem)
        assert shown in notices(site, project)
    with site.database.write() as connection:
        workers.check_in(connection, "two", ["batch"], None)
    assert "Annotating goes on" not in notices(site, project)
