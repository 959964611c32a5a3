"""Fitting a model to what is known, within a time budget."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch

from spanloop.errors import ModelError
from spanloop.model.adapters import adapted
from spanloop.model.attributes import attribute_loss
from spanloop.model.batching import batches_by_length
from spanloop.model.boundary import BoundaryModel
from spanloop.model.constraints import negative_log_likelihood
from spanloop.model.lattice import ROLES
from spanloop.model.passages import Passage, Passages
from spanloop.spans import Example

PASSES, FEWEST_STEPS = 20, 60
FURTHER_PASSES, FEWEST_FURTHER_STEPS = 8, 30
# Past this many steps, more data is better met with fewer passes.
ENOUGH_STEPS, ENOUGH_THOROUGH_STEPS, FEWEST_PASSES = 600, 2_000, 5
# With fewer steps a model finds nothing, so a slow or busy machine may take several times the budget.
STEPS_WORTH_OVERTIME = 40
MOST_OVERTIME = 4
STEP_TOKENS = 256
# A GPU takes no longer over a large step than over a small one, so there steps grow with the data.
MOST_STEP_TOKENS = {"cpu": STEP_TOKENS, "cuda": 4_096}
THOROUGH_STEP_TOKENS = 512
STEPS_PER_PASS = 64

UP_RATE, DOWN_RATE = 1e-3, 1e-3
HEAD_RATE = 7e-4
SHAPE_RATE = 1e-3
WARM_UP_STEPS = 8
DECAY_SHARE = 0.7


def train(
    model: BoundaryModel,
    examples: Sequence[Example],
    *,
    seconds: float,
    on_progress: Callable[[float], None],
    seed: int = 0,
    learnt: Sequence[Example] = (),
    thorough: bool = False,
    passes: float | None = None,
) -> None:
    """Train in place, for a set number of passes or until time is up.

    `learnt` holds examples that the model has been trained on before. A sample of them is rehearsed.
    `on_progress` gets the share that is done after every step, and 1 at the end. It may raise to cancel.
    """
    started = time.monotonic()
    passages = Passages(model, examples, learnt, np.random.default_rng(seed))
    most_step_tokens = THOROUGH_STEP_TOKENS if thorough else MOST_STEP_TOKENS[model.device.type]
    step_tokens = min(max(STEP_TOKENS, passages.tokens // STEPS_PER_PASS), most_step_tokens)
    steps = _count_steps(passages.tokens / step_tokens, passes, further=bool(learnt), thorough=thorough)

    with _optimizing(model, seed) as optimizer:
        peak_rates = [group["lr"] for group in optimizer.param_groups]
        first_step = time.monotonic()
        progress = 0.0
        for step, batch in enumerate(passages.batches(step_tokens), 1):
            if progress >= 1:
                break
            for group, peak in zip(optimizer.param_groups, peak_rates, strict=True):
                group["lr"] = peak * rate_factor(step, progress)
            if batch:
                model.budget.run(partial(_take_step, model, optimizer, batch))
            # Whichever runs out first, steps or time, drives the schedule. Two steps' time is kept in
            # hand, so that a slow last one still ends within the budget.
            now = time.monotonic()
            time_spent = (now - started + 2 * (now - first_step) / step) / seconds
            by_time = max(min(time_spent, step / STEPS_WORTH_OVERTIME), time_spent / MOST_OVERTIME)
            progress = max(progress, step / steps, by_time)
            if progress < 1:
                on_progress(progress)
    on_progress(1.0)


def rate_factor(step: int, progress: float) -> float:
    """The share of the peak learning rate: a short rise, a plateau, then a straight fall to zero."""
    return min(step / WARM_UP_STEPS, 1.0, (1 - progress) / DECAY_SHARE)


def _count_steps(steps_per_pass: float, passes: float | None, *, further: bool, thorough: bool) -> int:
    usual, fewest = (FURTHER_PASSES, FEWEST_FURTHER_STEPS) if further else (PASSES, FEWEST_STEPS)
    if passes:
        return max(fewest, round(passes * steps_per_pass))
    enough = ENOUGH_THOROUGH_STEPS if thorough else ENOUGH_STEPS
    return round(max(fewest, min(usual * steps_per_pass, enough), FEWEST_PASSES * steps_per_pass))


@contextmanager
def _optimizing(model: BoundaryModel, seed: int) -> Iterator[torch.optim.Optimizer]:
    dtype = torch.bfloat16 if model.in_bfloat16 else torch.float32
    with adapted(model.encoder, dtype, seed) as adapters, torch.enable_grad():
        groups = [
            {"params": [adapter.up for adapter in adapters], "lr": UP_RATE},
            {"params": [adapter.down for adapter in adapters], "lr": DOWN_RATE},
            {"params": [model.head, model.attribute_head], "lr": HEAD_RATE},
            {"params": [model.shape_embeddings], "lr": SHAPE_RATE},
        ]
        try:
            yield torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        finally:
            model.zero_grad()
            model.forget_twin()


def _take_step(model: BoundaryModel, optimizer: torch.optim.Optimizer, batch: Sequence[Passage]) -> None:
    optimizer.zero_grad()
    for part in batches_by_length([len(passage.text.subwords) for passage in batch], model.budget.tokens):
        texts, constraints, attributes = zip(*(batch[index] for index in part), strict=True)
        scores = model(texts)
        loss = negative_log_likelihood(scores.tags, constraints).sum()
        loss += attribute_loss(model.attributes, scores.values, [text.offsets for text in texts], attributes)
        loss.backward()  # type: ignore[no-untyped-call]
    if model.head.grad is not None:
        _share_among_tags(model.head.grad)
    trained = [weights for group in optimizer.param_groups for weights in group["params"]]
    if not torch.nn.utils.clip_grad_norm_(trained, 1.0, foreach=True).isfinite():
        raise ModelError(
            f"Training on {model.encoder_name} diverged. Train from the start, or choose another encoder."
        )
    try:
        optimizer.step()
    except (MemoryError, RuntimeError):
        # Memory can run out while the first step allocates the moments. A retry must not find half of them.
        optimizer.state.clear()
        raise


def _share_among_tags(gradient: torch.Tensor) -> None:
    """What one tag learns, so do the other roles of its label, and the same role of the other labels."""
    tags = gradient[1:].view(-1, len(ROLES), gradient.shape[1])  # (labels, roles, features)
    tags += tags.sum(0, keepdim=True) + tags.sum(1, keepdim=True)
