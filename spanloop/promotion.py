"""Whether a newly trained model replaces the live one."""

from collections.abc import Sequence
from typing import NamedTuple

from spanloop.evaluation import ENOUGH_SPANS, Outcomes, compare, scores
from spanloop.store.models import Model


class Verdict(NamedTuple):
    goes_live: bool
    reason: str


def decide(
    new: Sequence[Outcomes], live: Model | None, old: Sequence[Outcomes] | None, *, thorough: bool = False
) -> Verdict:
    """`old` holds the live model's results on the same documents, or None if it can't be measured fairly."""
    if live is None:
        return Verdict(True, "Went live as the first model.")
    if old is None:
        result, evidence = "unclear", f"model {live.number} could not be measured on the same terms"
    elif scores(new)["spans"] < ENOUGH_SPANS:
        result, evidence = "unclear", f"too few held-out spans to compare it with model {live.number}"
    else:
        result = compare(new, old)
        new_f1, old_f1 = (100 * scores(each)["f1"] for each in (new, old))
        evidence = f"held-out F1 {new_f1:.1f}, against {old_f1:.1f} for model {live.number}"
    if result == "worse":
        return Verdict(False, f"Not used, as it is worse: {evidence}.")
    if live.chosen and result != "better" and not thorough:
        why = (
            f"model {live.number} was trained thoroughly"
            if live.scores.get("thorough")
            else f"an admin chose model {live.number}"
        )
        return Verdict(False, f"Not used, as {why} and this is not clearly better: {evidence}.")
    return Verdict(True, f"Went live: {evidence}.")
