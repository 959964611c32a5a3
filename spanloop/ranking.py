"""The order of the queue."""

from spanloop.spans import Prediction

_SECONDS_PER_DOCUMENT = 1.0
_SECONDS_PER_WORD = 0.25


def priority(prediction: Prediction) -> float:
    """Uncertainty for each second of reading. Summed uncertainty alone would just pick long documents."""
    return prediction.entropy / (_SECONDS_PER_DOCUMENT + _SECONDS_PER_WORD * prediction.words)
