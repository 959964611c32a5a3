import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from spanloop import handout
from spanloop.errors import ConflictError, ForbiddenError
from spanloop.spans import Prediction, Suggestion
from spanloop.store import labels, models, projects, queue, rescoring, totals
from tests.projects import (
    exported,
    make_project,
    make_user,
    plain_texts,
    reloaded,
    review,
    span,
    stored_documents,
)

ADA = span(0, 3, "PER")


@pytest.fixture
def take(site):
    chance = random.Random(0)

    def take(project, user, *more, **options):
        view = handout.next_document(site.database, project, user, chance, *more, **options)
        return view and view.model_dump()

    return take


def why_empty(site, project, user):
    with site.database.read() as connection:
        return handout.why_empty(
            totals.of_project(connection, project.id), queue.waiting(connection, project.id, user.id)
        )


def test_people_working_at_once_never_share_a_document(site, take):
    project = make_project(site, [f"text {number}" for number in range(120)])

    def work(user):
        taken = []
        while view := take(project, user):
            taken.append(view["document"])
            review(site, project, user, view["document"], [span(0, 4, "PER")])
        return taken

    with ThreadPoolExecutor(8) as pool:
        taken = [each for share in pool.map(work, [make_user(site) for _ in range(8)]) for each in share]
    assert len(taken) == len(set(taken)) == len(exported(site, project)) == 120


def test_a_reload_returns_the_same_document_and_a_person_holds_two(site, take):
    project, user = make_project(site, plain_texts(3)), make_user(site)
    first = take(project, user)["document"]
    second = take(project, user, [first])["document"]
    assert take(project, user)["document"] == first != second
    take(project, user, [first, second])
    assert take(project, make_user(site))["document"] == first


def test_a_lapsed_lease_goes_to_another_and_the_late_review_is_still_stored(site, take, monkeypatch):
    project, slow, other = make_project(site, plain_texts(1)), make_user(site), make_user(site)
    document = take(project, slow)["document"]
    assert take(project, other) is None
    assert "1 document held by others" in why_empty(site, project, other)
    with pytest.raises(ConflictError, match="Someone else"):
        handout.open_document(site.database, project, other, document)
    with monkeypatch.context() as lapsing, site.database.write() as connection:
        lapsing.setattr(queue, "LEASE_SECONDS", -1)
        queue.renew(connection, project.id, slow.id)
    assert take(project, other)["document"] == document
    review(site, project, other, document, [ADA], base_revision=0)
    assert review(site, project, slow, document, [ADA], base_revision=0) == 2


def test_a_skipped_document_goes_to_others_and_back_only_on_request(site, take):
    project, user, other = make_project(site, plain_texts(1)), make_user(site), make_user(site)
    assert why_empty(site, project, user) is None
    document = take(project, user)["document"]
    review(site, project, user, document, status="skipped")
    assert take(project, user) is None
    assert "1 document that you skipped" in why_empty(site, project, user)
    assert take(project, other)["document"] == document
    review(site, project, other, document, status="skipped")
    assert take(project, user, skipped=True)["document"] == document
    review(site, project, user, document)
    assert "Every document has been reviewed" in why_empty(site, project, user)
    assert "no documents yet" in why_empty(site, make_project(site), user)


@pytest.mark.parametrize(("wanted", "fewest", "most"), [(200, 15, 40), (0, 0, 8)])
def test_held_out_documents_are_mixed_in_until_there_are_enough(
    site, take, monkeypatch, wanted, fewest, most
):
    monkeypatch.setattr(handout, "HELD_OUT_WANTED", wanted)
    project, user = make_project(site, plain_texts(150) + plain_texts(50, held_out=True)), make_user(site)
    views = []
    for _ in range(150):
        views.append(take(project, user))
        review(site, project, user, views[-1]["document"], status="skipped")
    assert fewest <= sum(view["held_out"] for view in views) <= most


def test_the_newest_models_scores_come_first(site, take):
    project, user = make_project(site, plain_texts(4)), make_user(site)
    old, low, high, _ = (document.id for document in stored_documents(site, project))
    prediction = Prediction((Suggestion(0, 3, "PER", 0.8),), (Suggestion(0, 3, "LOC", 0.1),), 1.0, 7)
    for priorities in ({old: 9.0}, {low: 0.1, high: 0.2}):
        with site.database.write() as connection:
            blank = dict.fromkeys(["data_version", "data_epoch", "documents", "seconds"], 0)
            words = dict.fromkeys(["encoder", "device", "verdict"], "")
            project = projects.lock(connection, project.id)
            models.go_live(
                connection,
                project,
                models.add(connection, project, label_ids=[], scores={}, **blank, **words),
            )
            scored = {document: (prediction, priority) for document, priority in priorities.items()}
            rescoring.save_scores(
                connection,
                projects.by_id(connection, project.id),
                labels.load(connection, project.id),
                scored,
            )
    views = []
    for _ in range(3):
        views.append(take(reloaded(site, project), user, [view["document"] for view in views]))
    assert [(view["document"], view["model"]) for view in views] == [(high, 2), (low, 2), (old, 1)]
    assert views[0]["suggestions"] == [ADA | {"confidence": 0.8, "source": "model", "by": None}]
    assert [each["label"] for each in views[0]["alternatives"]] == ["LOC"]


def test_phrase_memory_follows_reviews_but_never_touches_held_out_documents(site):
    project, user = make_project(site, plain_texts(4) + plain_texts(2, held_out=True)), make_user(site)
    first, second, third, watched, held_out, other_held_out = (
        each.id for each in stored_documents(site, project)
    )

    def suggested(document):
        view = handout.open_document(site.database, project, user, document)
        return [(each.start, each.end, each.label) for each in view.suggestions]

    review(site, project, user, held_out, [ADA])
    assert suggested(watched) == []
    review(site, project, user, first, [ADA])
    assert (suggested(watched), suggested(other_held_out)) == ([(0, 3, "PER")], [])
    review(site, project, user, second, rejected=[ADA])
    review(site, project, user, third, rejected=[ADA])
    assert suggested(watched) == []
    review(site, project, user, third, [ADA])
    assert suggested(watched) == [(0, 3, "PER")]


def test_only_a_reviewer_opens_other_peoples_work_and_saves_a_ruling(site):
    project = make_project(site, plain_texts(1))
    document = stored_documents(site, project)[0].id
    review(site, project, make_user(site), document, [ADA], comment="Is this a name?")
    with pytest.raises(ForbiddenError):
        handout.open_document(site.database, project, make_user(site), document)
    view = handout.open_document(site.database, project, make_user(site, "reviewer"), document).model_dump()
    assert (view["ruling"], view["spans"]) == (True, [ADA | {"origin": "drawn"}])
    assert view["comments"][0]["text"] == "Is this a name?"
