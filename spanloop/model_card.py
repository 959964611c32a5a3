"""The README that goes out with a model: its data, its scores and its limits."""

import re
from datetime import UTC, datetime

from spanloop.evaluation import ENOUGH_SPANS
from spanloop.store.labels import LabelSet
from spanloop.store.models import Model
from spanloop.wording import counted


def model_card(project_name: str, model: Model, label_set: LabelSet) -> str:
    scores = model.named_scores(label_set)
    measured = scores["spans"] >= ENOUGH_SPANS
    rows = []
    for label_id, trained_on in zip(model.label_ids, model.scores["training_spans"], strict=True):
        name = label_set.names[label_id]
        rows.append(_row(_plain(name), trained_on, scores["labels"].get(name) if measured else None))
    rows.append(_row("all labels", sum(model.scores["training_spans"]), scores if measured else None))
    method = (
        f"Scores are for exact spans of {counted(scores['documents'], 'held-out document')}."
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

It was trained on {counted(model.documents, "reviewed document")}. {method}

| label | training spans | precision | recall | F1 | held-out spans |
| --- | --- | --- | --- | --- | --- |
{table}

## Limits

- The scores hold for text like the project's. A label with few held-out spans has a rough score.
- Spans never overlap. Of nested ones, it learnt the outermost.
- A confidence is the model's own probability. It is not calibrated, and tends to be too high.
- The weights can reveal phrases of the training text, so share the model as you would share that text.
"""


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
