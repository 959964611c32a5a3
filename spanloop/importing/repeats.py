"""Whether a record for a document that is already there says anything new."""

from collections.abc import Sequence, Set

from spanloop.reviews import Review, final_labels, latest_verdicts


def is_news(review: Review, earlier: Sequence[Review], met: Set[str]) -> bool:
    """`met` holds the labels that occur in the files. Importing one again vouches for no others."""
    if review.author is not None:
        # Against all that the person has ever said, so that an old file can't undo their later work.
        own = [each for each in earlier if each.author == review.author]
        known = own + [
            each for count in range(2, len(own) + 1) for each in latest_verdicts(own[:count]).values()
        ]
    else:
        standing = latest_verdicts(earlier)
        known = [standing[None]] if None in standing else list(standing.values())
        if (final := final_labels(earlier)).state == "done":
            known.append(Review(None, final.details, final.known.covered, ruling=True))
        if review.ruling:
            known += [each for each in earlier if each.author is None]
    return not any(_says_it_already(each, review, met) for each in known)


def _says_it_already(earlier: Review, review: Review, met: Set[str]) -> bool:
    if earlier.status != review.status or review.ruling > earlier.ruling:
        return False
    if review.covered is not None and (
        earlier.covered is None or not review.covered & met <= earlier.covered
    ):
        return False
    comparable = {
        span: detail.attributes
        for span, detail in earlier.spans.items()
        if span.label in (review.covered or ()) or span in review.spans or span in review.rejected
    }
    return comparable == {span: detail.attributes for span, detail in review.spans.items()}


def effect(review: Review, earlier: Sequence[Review]) -> str | None:
    """What a user would want to be told about adding this review."""
    if not review.ruling and any(each.ruling for each in earlier):
        return "Reviews of documents that have a ruling, which stays final"
    if review.status == "done" and review.author in latest_verdicts(earlier):
        return "Reviews that replace an earlier one, which stays in the history"
    return None
