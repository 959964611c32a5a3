"""The Progress page, and the list of errors that it leads to."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from spanloop import charts, held_out_errors
from spanloop.charts import Point
from spanloop.evaluation import Bin
from spanloop.excerpts import excerpt
from spanloop.held_out_errors import LISTED_ERRORS, HeldOutError
from spanloop.outlook import points
from spanloop.progress import Confusion, Learning, LearningProgress, learning_progress
from spanloop.store import labels

from .access import allow
from .api.progress import ErrorQuery
from .api.routing import page_of
from .context import current_project, reading
from .parsing import from_fields

blueprint = Blueprint("progress", __name__, url_prefix="/projects/<project>/progress")

_CHARTED_LABELS = 24
_CONFUSED_LABELS = 12
_KINDS = {
    "missed": "The model found nothing there",
    "spurious": "It found a span where there is none",
    "boundary": "The right label, with other edges",
    "label": "The right edges, with another label",
    "both": "Other edges and another label",
}


@blueprint.get("")
@allow("reviewer")
def show() -> ResponseReturnValue:
    with reading() as connection:
        progress = learning_progress(connection, current_project())
    confusions = progress.diagnosis.confusions if progress.diagnosis else []
    return render_template(
        "progress.html",
        progress=progress,
        charts=_charts(progress),
        label_charts=_label_charts(progress),
        confused=_most_confused(confusions, list(progress.labels)),
        confusions={(each.right, each.found): each.spans for each in confusions},
        kinds=_KINDS,
        points=points,
    )


@blueprint.get("/errors")
@allow("reviewer")
def errors() -> ResponseReturnValue:
    project, query = current_project(), from_fields(ErrorQuery, request.args)
    with reading() as connection:
        found = held_out_errors.listed(connection, project, query, query.cursor, query.limit + 1)
        names = list(labels.load(connection, project.id).ids)
    page = page_of(found, query.limit, lambda error: error.cursor)
    return render_template(
        "held_out_errors.html",
        rows=[_error_row(error) for error in page["items"]],
        next_cursor=page["next_cursor"],
        wanted=query,
        labels=names,
        kinds=list(_KINDS),
        most=LISTED_ERRORS,
    )


def _error_row(error: HeldOutError) -> dict[str, Any]:
    text = f"…{error.context}" if error.offset else error.context
    offset = error.offset - (len(text) - len(error.context))
    right, found = (
        excerpt(text, [place.within(offset)] if place else [], len(text))
        for place in (error.right, error.found)
    )
    return {"error": error, "right": right, "found": found}


def _charts(progress: LearningProgress) -> dict[str, str]:
    drawn = {}
    if progress.overall.curve:
        drawn["f1"] = _f1_chart("Held-out F1", progress.overall)
    if progress.effort:
        edits = [Point(each.reviews, each.edits, each.low, each.high) for each in progress.effort]
        drawn["edits"] = charts.lines(
            {"edits": edits}, title="Edits a document", x_title="Reviews made here", y_title="Edits"
        )
    if progress.diagnosis and progress.diagnosis.reliability:
        drawn["reliability"] = charts.reliability(
            [Bin(**band.model_dump()) for band in progress.diagnosis.reliability]
        )
    return drawn


def _label_charts(progress: LearningProgress) -> list[str]:
    """For the commonest labels. With only one label, its chart would repeat the first."""
    sizes = Counter(
        {name: each.curve[-1].spans for name, each in progress.labels.items() if len(each.curve) > 1}
    )
    charted = dict(sizes.most_common(_CHARTED_LABELS)) if len(progress.labels) > 1 else {}
    return [_f1_chart(name, each) for name, each in progress.labels.items() if name in charted]


def _f1_chart(title: str, learning: Learning) -> str:
    series: dict[str, list[Point]] = {"as reviews came in": [], "trained thoroughly": []}
    for each in learning.curve:
        heights = (100 * value for value in (each.f1, each.low, each.high) if value is not None)
        series["trained thoroughly" if each.thorough else "as reviews came in"].append(
            Point(each.reviews, *heights)
        )
    return charts.lines(series, title=title, x_title="Reviews learnt from", y_title="F1", y_range=(0, 100))


def _most_confused(confusions: Sequence[Confusion], names: Sequence[str]) -> list[str]:
    """As many labels as a table has room for, in the project's order."""
    wrong: Counter[str] = Counter()
    for each in confusions:
        for name in filter(None, [each.right, each.found]):
            wrong[name] += each.spans if each.right != each.found else 0
    kept = dict(wrong.most_common(_CONFUSED_LABELS))
    return [name for name in names if name in kept]
