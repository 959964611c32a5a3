"""Fitting a model to what is known, within a time budget."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch

from spanloop.errors import ModelError
from spanloop.model.attributes import attribute_loss
from spanloop.model.batching import batches_by_length
from spanloop.model.boundary import BoundaryModel
from spanloop.model.constraints import negative_log_likelihood
from spanloop.model.passages import Passage, Passages
from spanloop.spans import Example

PASSES = 20
FEWEST_STEPS = 80
# With fewer steps a model finds nothing, so a slow or busy machine may take several times the budget.
STEPS_WORTH_OVERTIME = 40
MOST_OVERTIME = 4
STEP_TOKENS = 256
# A GPU takes no longer over a large step than over a small one, so there steps grow with the data.
MOST_STEP_TOKENS = {"cpu": STEP_TOKENS, "cuda": 4_096}
THOROUGH_STEP_TOKENS = 768
STEPS_PER_PASS = 64

# The encoder's rate is this for ten million trained weights, and falls as there are more.
ENCODER_RATE = 1.2e-4
ENCODER_RATE_EXPONENT = -0.4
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
) -> None:
    """Train in place, for a set number of passes or until time is up.

    `learnt` holds examples that the model has been trained on before. A sample of them is rehearsed.
    `on_progress` gets the share that is done after every step, and 1 at the end. It may raise to cancel.
    """
    started = time.monotonic()
    passages = Passages(model, examples, learnt, np.random.default_rng(seed))
    most_step_tokens = THOROUGH_STEP_TOKENS if thorough else MOST_STEP_TOKENS[model.device.type]
    step_tokens = min(max(STEP_TOKENS, passages.tokens // STEPS_PER_PASS), most_step_tokens)
    steps = max(FEWEST_STEPS, PASSES * passages.tokens // step_tokens)
    optimizer = _optimizer(model)
    peak_rates = [group["lr"] for group in optimizer.param_groups]

    with _gradients(model):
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


def _optimizer(model: BoundaryModel) -> torch.optim.Optimizer:
    encoder = [weights for weights in model.encoder.parameters() if weights.requires_grad]
    size = max(1.0, sum(weights.numel() for weights in encoder) / 10e6)
    groups = [
        {"params": encoder, "lr": ENCODER_RATE * size**ENCODER_RATE_EXPONENT},
        {"params": [model.head, model.attribute_head], "lr": HEAD_RATE},
        {"params": [model.shape_embeddings], "lr": SHAPE_RATE},
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)


@contextmanager
def _gradients(model: BoundaryModel) -> Iterator[None]:
    """Gradients take as much memory as the weights, so they last no longer than the training."""
    try:
        with torch.enable_grad():
            yield
    finally:
        model.zero_grad()


def _take_step(model: BoundaryModel, optimizer: torch.optim.Optimizer, batch: Sequence[Passage]) -> None:
    # Reusing the gradients' memory spares the system mapping it afresh at every step.
    optimizer.zero_grad(set_to_none=False)
    for part in batches_by_length([len(passage.text.subwords) for passage in batch], model.budget.tokens):
        texts, constraints, attributes = zip(*(batch[index] for index in part), strict=True)
        scores = model(texts)
        loss = negative_log_likelihood(scores.tags, constraints).sum()
        loss += attribute_loss(model.attributes, scores.values, [text.offsets for text in texts], attributes)
        loss.backward()  # type: ignore[no-untyped-call]
    if not torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True).isfinite():
        raise ModelError(
            f"Training on {model.encoder_name} diverged. Train from the start, or choose another encoder."
        )
    try:
        optimizer.step()
    except (MemoryError, RuntimeError):
        # Memory can run out while the first step allocates the moments. A retry must not find half of them.
        optimizer.state.clear()
        raise
