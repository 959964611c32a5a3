import copy
import itertools
import random
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.optim.optimizer import register_optimizer_step_pre_hook

from spanloop.model import training
from spanloop.model.inference import predict
from spanloop.model.training import train
from spanloop.spans import Example, Known
from tests.model.examples import LABELS, joined, trip, trips


def fit(model, examples, **options):
    progress = []
    train(model, examples, **{"seconds": 600, "on_progress": progress.append, **options})
    return progress


def found(model, example):
    return tuple(suggestion.span for suggestion in next(predict(model, [example.text])).suggestions)


def test_a_dozen_examples_teach_names_that_were_never_seen(trained):
    unseen = trip("Yesterday {} drove to {}.", "Peter Jones", "Madrid")
    assert found(trained, unseen) == unseen.known.spans


def test_a_label_added_later_is_learnt_although_older_reviews_leave_it_unmarked(trained):
    model = copy.deepcopy(trained)
    model.set_labels(["PER"])
    model.set_labels(LABELS)
    older = [Example(one.text, Known(one.known.spans[:1], frozenset(["PER"]))) for one in trips(6) * 2]
    fit(model, older + trips(4))
    assert [found(model, one) for one in trips(6)] == [one.known.spans for one in trips(6)]


def test_progress_rises_step_by_step_to_one(tiny):
    progress = fit(tiny, trips(2))
    assert progress == pytest.approx(np.linspace(0, 1, training.FEWEST_STEPS + 1)[1:])


@pytest.mark.parametrize(("seconds", "steps"), [(60, 58), (20, 40), (5, 18)])
def test_when_time_runs_out_first_the_schedule_still_finishes(tiny, monkeypatch, seconds, steps):
    rates = []
    # Each step takes a second by this clock.
    monkeypatch.setattr(training, "time", SimpleNamespace(monotonic=lambda: len(rates)))
    with register_optimizer_step_pre_hook(
        lambda optimizer, *_: rates.append(optimizer.param_groups[0]["lr"])
    ):
        progress = fit(tiny, trips(1_000), seconds=seconds)
    assert len(rates) == steps
    assert progress[-1] == 1
    assert rates[-1] < max(rates) / 4


def test_raising_from_progress_cancels_and_leaves_a_usable_model(tiny):
    def cancel(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(tiny, trips(), on_progress=cancel)
    assert list(predict(tiny, ["Tom left Oslo"])) == list(predict(tiny, ["Tom left Oslo"]))
    assert all(weights.grad is None for weights in tiny.parameters())


def test_the_seed_alone_decides_and_global_generators_are_untouched(tiny):
    def states():
        return torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()

    before, models = states(), [copy.deepcopy(tiny) for _ in range(3)]
    for model, seed in zip(models, [1, 1, 2], strict=True):
        fit(model, trips(60), seed=seed)
    assert states() == before
    assert [torch.allclose(a.head, b.head) for a, b in itertools.pairwise(models)] == [True, False]


@pytest.mark.parametrize(
    "examples",
    [[], [Example("Tom left", Known())], [replace(trips(1)[0], text=text) for text in ("", " \n")]],
)
def test_nothing_to_learn_changes_nothing(tiny, examples):
    before = tiny.head.clone()
    assert fit(tiny, examples)[-1] == 1
    assert torch.equal(tiny.head, before)


def test_a_long_text_trains_in_smaller_batches_when_memory_runs_out(tiny, scarce_memory):
    long = joined(trips(60))
    before = set(found(tiny, long))
    refused = scarce_memory(tiny, tiny.window + 2)
    fit(tiny, [long, *trips(30)])
    assert refused
    assert len(set(found(tiny, long)) - set(long.known.spans)) < len(before - set(long.known.spans))
