from hypothesis import given
from hypothesis import strategies as st

from spanloop.model.windows import cut_windows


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
