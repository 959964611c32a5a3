"""The README that goes out with a model: its data, its scores and its limits."""

import re
from datetime import UTC, datetime
from typing import Any

from spanloop.evaluation import ENOUGH_SPANS
from spanloop.fields.report import ENOUGH_ANSWERS, FieldReport
from spanloop.store.labels import LabelSet
from spanloop.store.models import Model
from spanloop.wording import attribute_accuracy, counted


def model_card(
    project_name: str, model: Model, label_set: LabelSet, answers: FieldReport | None = None
) -> str:
    scores = model.named_scores(label_set)
    measured = scores["spans"] >= ENOUGH_SPANS
    learnt = model.learnt_spans(label_set)
    rows = [
        _row(_plain(name), count, scores["labels"].get(name) if measured else None)
        for name, count in learnt.items()
    ]
    rows.append(_row("all labels", sum(learnt.values()), scores if measured else None))
    data = (
        f"It was trained on {counted(model.documents, 'reviewed document')}."
        if model.documents
        else "It was taught by other models or by rules alone, with no reviewed document."
    )
    method = (
        f"Scores are for exact spans of {counted(scores['documents'], 'held-out document')}."
        + _interval(scores)
        if measured
        else f"It has no scores: {counted(scores['spans'], 'held-out span')} are too few to tell."
    )
    table = "\n".join(rows)
    return f"""\
# {_plain(project_name)}, model {model.number}

Finds entities in text. Trained with Spanloop on {datetime.fromtimestamp(model.created_at, UTC):%Y-%m-%d}, \
from the encoder {_plain(model.encoder)}, whose licence also applies.

```python
import spanloop

spanloop.load("path/to/this/folder").predict(["Some text."])
```

## Data and scores

{data} {method}

| label | training spans | precision | recall | F1 | held-out spans |
| --- | --- | --- | --- | --- | --- |
{table}
{_attributes(scores)}{_fields(answers)}
## Limits

- The scores hold for text like the project's. A label with few held-out spans has a rough score.
- Spans never overlap. Of nested ones, it learnt the outermost.
- {_confidence(scores.get("calibration_error") if measured else None)}
- The weights can reveal phrases of the training text, so share the model as you would share that text.
"""


def _interval(scores: dict[str, Any]) -> str:
    if "low" not in scores:
        return ""
    return (
        f" The 95% interval of F1 for all labels is {100 * scores['low']:.1f} to {100 * scores['high']:.1f}."
    )


def _attributes(scores: dict[str, Any]) -> str:
    return "".join(
        f"\nEach span has the attribute {_plain(name)}. "
        f"On held-out documents it is {attribute_accuracy(figures)}\n"
        for name, figures in scores.get("attributes", {}).items()
        if figures["spans"] >= ENOUGH_SPANS
    )


def _fields(answers: FieldReport | None) -> str:
    if answers is None:
        return ""
    score = (
        f"On {counted(answers.documents, 'held-out document')}, {answers.all['exact']:.1%} of them are exact."
        if answers.all["answers"] >= ENOUGH_ANSWERS
        else "Held-out documents have too few known values to measure them on."
    )
    return (
        f"\nIt also gives answers for fields. {score} "
        "`fields.json` may hold values that were known for the training documents.\n"
    )


def _confidence(error: float | None) -> str:
    if error is None:
        return "Its confidences have not been checked on held-out documents, and may be too high."
    return f"On held-out documents, its confidences have an expected calibration error of {error:.3f}."


def _row(name: str, trained_on: int, figures: dict[str, float] | None) -> str:
    cells = ["–"] * 4
    if figures:
        cells = [
            *(f"{100 * figures[key]:.1f}" for key in ("precision", "recall", "f1")),
            f"{figures['spans']:,}",
        ]
    return f"| {name} | {trained_on:,} | {' | '.join(cells)} |"


def _plain(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&]", r"\\\g<0>", text)
