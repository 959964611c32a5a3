"""What a round does about fields. Learning itself is left out, so the models know nothing."""

from dataclasses import replace

import pytest

from spanloop.fields import declaring
from spanloop.fields.answering import Answerer
from spanloop.model import cross_fitting, rounds
from spanloop.store import models
from spanloop.worker.jobs import run_attended
from tests.projects import add_records, ask, make_project, plain_texts
from tests.sources.steps import add_source

pytestmark = pytest.mark.parametrize("database_url", [None], ids=["sqlite"])

TEXTS = plain_texts(12, pattern="Total: {}.50 paid")
VALUED = [{"text": text, "fields": {"total": text.split()[1]}} for text in TEXTS]


@pytest.fixture
def train(site, monkeypatch):
    """Returns the seconds that the model and each fold were given, and the new model's fields."""
    given = []
    for module in rounds, cross_fitting:
        monkeypatch.setattr(module, "train", lambda *_, seconds, **__: given.append(seconds))
    site = replace(site, settings=site.settings.model_copy(update={"thorough_seconds": 90}))

    def run(project, **parameters):
        given.clear()
        run_attended(site, project.id, "train", parameters, lambda *_: None)
        [newest] = ask(site, models.newest, project.id, 1)
        return list(given), Answerer.read(site.models_folder / newest.folder).calibrated

    return run


def test_folds_share_the_thorough_time_and_are_trained_again_only_after_growth(site, train):
    project = make_project(site, VALUED[:8], labels=())
    seconds, [first] = train(project, thorough=True)
    assert seconds == pytest.approx([30, 20, 20, 20])
    ask(site, models.unchoose, project.id)

    add_records(site, project, VALUED[8:10])
    seconds, [continued] = train(project)
    assert (len(seconds), continued.trials, continued.weights) == (1, first.trials, first.weights)
    add_records(site, project, VALUED[10:11])  # a little more than the last round had, but not than the folds
    seconds, [grown] = train(project)
    assert (len(seconds), len(grown.trials)) == (4, 11)
    ask(site, declaring.declare, project.id, "total", "text")
    seconds, [changed] = train(project)
    assert (len(seconds), changed.field.type) == (4, "text")


def test_a_rule_alone_teaches_a_field_and_says_nothing_of_another(site, train):
    project = make_project(site, TEXTS, labels=("date", "total"))
    for name, kind in ("date", "date"), ("total", "number"):
        ask(site, declaring.declare, project.id, name, kind)
    rule = {"kind": "cue", "cues": ["total:"], "types": ["number"]}
    add_source(site, project, {"definition": rule, "label": "total"})
    seconds, calibrated = train(project)
    assert (len(seconds), [(each.field.name, each.label) for each in calibrated]) == (1, [("total", 0)])
