"""Counts, as they read in a message."""

from collections.abc import Mapping


def counted(number: int, noun: str) -> str:
    """`1 document`, `1,200 documents`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def tallied(notes: Mapping[str, int]) -> list[str]:
    """A line for each thing that happened, with how often."""
    return [f"{note}: {number:,}." for note, number in notes.items() if number]
