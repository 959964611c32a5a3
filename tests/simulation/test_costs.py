import pytest

from spanloop.simulation.costs import effort
from spanloop.simulation.plan import Checkpoint, Plan, minutes_to_reach
from spanloop.spans import Span

TEXT = "Ada flew to New York"
READING = 1 + 5 * 0.25
CITY, YORK = Span(12, 20, "LOC"), Span(16, 20, "LOC")


@pytest.mark.parametrize(
    ("suggestions", "alternatives", "seconds", "edits"),
    [
        ([], [], 3, 1),
        ([CITY], [], 0.3, 0),
        ([CITY, Span(0, 3, "LOC")], [], 0.6 + 1, 1),
        ([CITY._replace(label="PER")], [], 0.3 + 1.5, 1),
        ([YORK], [], 0.3 + 2, 1),
        ([YORK._replace(label="PER")], [], 0.3 + 3.5, 1),
        ([YORK, Span(12, 15, "LOC")], [], 0.6 + 2 + 1, 2),
        ([YORK], [CITY], 0.6 + 1, 1),
        ([], [YORK], 0.3 + 3, 1),
    ],
)
def test_each_correction_has_its_price(suggestions, alternatives, seconds, edits):
    assert effort(TEXT, [CITY], suggestions, alternatives) == (pytest.approx(READING + seconds), edits)


def test_a_script_without_spaces_is_read_by_the_character():
    assert effort("他去了北京 in 2020.", []).seconds == 1 + 7 * 0.25


@pytest.mark.parametrize(("f1", "minutes"), [(0.2, 5), (0.4, 10), (0.55, 25), (0.8, None)])
def test_minutes_to_an_f1_lie_between_checkpoints(f1, minutes):
    curve = [Checkpoint(10, 0, 0, 0.4), Checkpoint(20, 0, 0, 0.4), Checkpoint(30, 0, 0, 0.7)]
    assert minutes_to_reach(curve, f1) == pytest.approx(minutes)


def test_the_last_checkpoint_is_the_end():
    assert Plan().moments == pytest.approx([5, 10, 15, 20, 40, 60])
    assert Plan(30, [45, 5]).moments == [5, 30]
