"""Precision, recall and F1 as a table for the terminal."""

from typing import Any

from spanloop.wording import counted


def figures_table(scores: dict[str, Any], noun: str) -> str:
    rows = [*scores["labels"].items(), ("all labels", scores)]
    lines = [f"On {counted(scores['documents'], noun)}:", "precision  recall      F1   spans  label"]
    for name, row in rows:
        precision, recall, f1 = (100 * row[figure] for figure in ("precision", "recall", "f1"))
        lines.append(f"{precision:9.1f}{recall:8.1f}{f1:8.1f}{row['spans']:8,}  {name}")
    return "\n".join(lines)
