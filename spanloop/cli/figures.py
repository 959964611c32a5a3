"""Precision, recall and F1 as a table for the terminal."""

from collections.abc import Iterable, Iterator
from typing import Any

from spanloop.wording import attribute_accuracy, counted


def figures_table(scores: dict[str, Any], noun: str) -> str:
    lines = [f"On {counted(scores['documents'], noun)}:"]
    lines += _rows("label", [*scores["labels"].items(), ("all labels", scores)])
    for name, figures in scores.get("attributes", {}).items():
        lines += ["", f"{name}: {attribute_accuracy(figures)}", *_rows("value", figures["values"].items())]
    return "\n".join(lines)


def _rows(heading: str, rows: Iterable[tuple[str, dict[str, Any]]]) -> Iterator[str]:
    yield f"precision  recall      F1   spans  {heading}"
    for name, row in rows:
        precision, recall, f1 = (100 * row[figure] for figure in ("precision", "recall", "f1"))
        yield f"{precision:9.1f}{recall:8.1f}{f1:8.1f}{row['spans']:8,}  {name}"
