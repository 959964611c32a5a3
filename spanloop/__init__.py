"""Spanloop turns text into labelled entities and a trained model."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spanloop.pipeline import Model


def load(folder: str | PathLike[str]) -> "Model":
    """Load a model that `spanloop export-model` wrote."""
    from importlib import import_module  # by name, as the web process imports this file but never torch

    model: Model = import_module("spanloop.pipeline").Model.load(Path(folder))
    return model
