"""What the user gave to be read."""

from dataclasses import dataclass
from pathlib import Path


@dataclass
class Source:
    path: Path
    """A file, a folder or a pipe."""
    name: str
    """As the user knows it. An upload is stored under another."""
    holds_values: bool = False
    """It is a sheet of known values, whatever its columns."""
