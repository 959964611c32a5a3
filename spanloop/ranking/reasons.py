"""Why a document has its place in the queue, as it is stored and as it is told."""

from collections.abc import Mapping
from typing import NotRequired, TypedDict

from spanloop.wording import counted


class Reason(TypedDict):
    """Empty when the place was drawn by chance."""

    unsure: NotRequired[int]
    """How many spans could go either way."""
    seconds: NotRequired[int]
    rare_label: NotRequired[int]
    """By id, since labels can be renamed."""
    sources_disagree: NotRequired[bool]
    repeats: NotRequired[bool]


def explain(reason: Reason, label_names: Mapping[int, str]) -> str:
    if "unsure" not in reason:
        return "Placed by chance."
    doubt = f"Unsure of {counted(reason['unsure'], 'span')}" if reason["unsure"] else "Little doubt"
    parts = [f"{doubt}, for about {reason['seconds']} s of work" if "seconds" in reason else doubt]
    if rare := label_names.get(reason.get("rare_label", 0)):
        parts.append(f"Raised, as it may hold the rare label {rare}")
    if reason.get("sources_disagree"):
        parts.append("Raised, as its sources disagree")
    if reason.get("repeats"):
        parts.append("Lowered, as it is much like another in the queue")
    return ". ".join(parts) + "."
