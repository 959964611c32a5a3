"""Counts as they read in a message, and lists as people type them."""

from collections.abc import Mapping
from typing import Any


def counted(number: int, noun: str) -> str:
    """`1 document`, `1,200 documents`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def tallied(notes: Mapping[str, int]) -> list[str]:
    """A line for each thing that happened, with how often."""
    return [f"{note}: {number:,}." for note, number in notes.items() if number]


def attribute_accuracy(figures: Mapping[str, Any]) -> str:
    """From one entry of `evaluation.attribute_scores`."""
    return (
        f"{figures['accuracy']:.1%} right on {counted(figures['spans'], 'true span')}, "
        f"where always giving the commonest value would score {figures['baseline']:.1%}."
    )


def names_in(typed: str) -> list[str]:
    """`A, B` as people type a list."""
    return [name.strip() for name in typed.split(",") if name.strip()]
