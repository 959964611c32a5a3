import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from spanloop.errors import ModelError
from spanloop.model.batching import TokenBudget, batches_by_length


@given(st.lists(st.integers(0, 60)), st.integers(1, 100))
def test_batches_hold_everything_once_within_the_budget(lengths, budget):
    batches = list(batches_by_length(lengths, budget))
    assert sorted(index for batch in batches for index in batch) == [*range(len(lengths))]
    for batch in batches:
        assert len(batch) == 1 or len(batch) * max(lengths[index] for index in batch) <= budget


def test_the_budget_halves_until_the_work_fits():
    budget = TokenBudget(1_024)
    # No machine can allocate 2**60 bytes, so this raises the allocator's own error.
    result = budget.run(lambda: torch.empty(2**60 if budget.tokens > 200 else 3, dtype=torch.uint8))
    assert (len(result), budget.tokens) == (3, 128)


@pytest.mark.parametrize(
    ("raised", "reported", "message"),
    [
        (torch.OutOfMemoryError(), ModelError, "smaller encoder"),
        (RuntimeError("a bug"), RuntimeError, "a bug"),
    ],
)
def test_work_that_never_fits_is_reported_and_other_errors_pass(raised, reported, message):
    def work():
        raise raised

    with pytest.raises(reported, match=message):
        TokenBudget(1_024).run(work)
