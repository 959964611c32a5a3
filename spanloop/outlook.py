"""Whether more reviews would still pay, in a sentence."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, Field

from spanloop.evaluation import ENOUGH_SPANS
from spanloop.store.models import Model
from spanloop.wording import counted

Trend = Literal["rising", "level", "falling", "unclear", "unknown"]

# F1 is level if the last doubling of reviews gained little, and can't have gained much.
_LITTLE, _MUCH = 0.01, 0.03
_FEWEST_REVIEWS_TO_BE_LEVEL = 100  # before that, a model that has not begun to learn is level too


class Gain(BaseModel):
    """The change in F1 between two models, on the held-out documents that both were measured on."""

    f1: float
    low: float
    high: float
    spans: int
    from_reviews: int
    to_reviews: int


class Outlook(BaseModel):
    trend: Trend
    answer: str = Field(description="To “are we done?”")
    reason: str


def trend(gain: Gain | None) -> Trend:
    if gain is None or gain.spans < ENOUGH_SPANS:
        return "unknown"
    if gain.high < 0:
        return "falling"
    if gain.f1 < _LITTLE and gain.high < _MUCH and gain.from_reviews >= _FEWEST_REVIEWS_TO_BE_LEVEL:
        return "level"
    return "rising" if gain.low > 0 else "unclear"


def outlook(live: Model | None, gain: Gain | None, by_label: Mapping[str, Trend], *, queued: int) -> Outlook:
    overall = trend(gain)
    go_on = "Keep reviewing." if queued else "The queue is empty, so going on takes more documents."
    if live is None:
        overall, answer = "unknown", "Not yet: there is no model."
        reason = f"One trains by itself after the first reviews. {go_on}"
    elif live.scores["spans"] < ENOUGH_SPANS:
        overall, answer = "unknown", "Too early to tell: there are too few held-out spans."
        spans = counted(live.scores["spans"], "span")
        reason = f"The model was measured on {spans}, and needs {ENOUGH_SPANS}. {go_on}"
    elif gain is None:
        answer = f"Too early to tell: held-out F1 is {100 * live.scores['f1']:.1f}, with no trend yet."
        reason = f"A trend shows once a model has half as many reviews again as an earlier one. {go_on}"
    else:
        rising = [name for name, own in by_label.items() if own == "rising"]
        answer, advice = _verdict(overall, f"{100 * live.scores['f1']:.1f}", rising, go_on)
        reason = (
            f"Going from {gain.from_reviews:,} to {counted(gain.to_reviews, 'review')} changed it by "
            f"{points(gain.f1)} points (95% interval: {points(gain.low)} to {points(gain.high)}). {advice}"
        )
    return Outlook(trend=overall, answer=answer, reason=reason)


def points(change: float) -> str:
    return f"{100 * change:+z.1f}".replace("-", "−")


def _verdict(overall: Trend, f1: str, rising_labels: list[str], go_on: str) -> tuple[str, str]:
    if overall == "rising":
        return f"Not yet: held-out F1 is {f1}, and still rising.", go_on
    if overall == "falling":
        return (
            f"No: held-out F1 has fallen, and is {f1}.",
            "Look for a change in how people label, or in the kind of documents.",
        )
    if overall != "level":
        return (
            f"Too close to call: held-out F1 is {f1}, and may still be rising.",
            f"{go_on} More held-out documents would narrow the interval.",
        )
    if rising_labels:
        return (
            f"Nearly: held-out F1 has levelled off at {f1}, but still rises for {', '.join(rising_labels)}.",
            go_on,
        )
    return (
        f"Probably: held-out F1 has levelled off at {f1}, so more reviews will add little.",
        "For more than that, study the errors, or train thoroughly.",
    )
