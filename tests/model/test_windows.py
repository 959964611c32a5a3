import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from spanloop.model.windows import cut_texts, cut_windows


@given(st.integers(0, 50), st.integers(1, 2_000), st.integers(1, 200))
def test_windows_keep_each_subword_once_with_context(start, length, size):
    end = start + length
    windows = cut_windows(start, end, size)
    assert [at for window in windows for at in range(window.keep_start, window.keep_end)] == [
        *range(start, end)
    ]
    for window in windows:
        assert window.end - window.start <= size
        assert window.start == max(start, window.keep_start - size // 8)
        assert window.end == min(end, window.keep_end + size // 8)


@given(st.lists(st.integers(1, 40), min_size=1), st.integers(1, 20))
def test_texts_end_to_end_are_cut_as_they_are_alone(lengths, size):
    ends = np.cumsum(lengths).tolist()
    alone = [
        list(window)
        for end, length in zip(ends, lengths, strict=True)
        for window in cut_windows(end - length, end, size)
    ]
    assert sorted(cut_texts(np.array(lengths), size).tolist()) == sorted(alone)
