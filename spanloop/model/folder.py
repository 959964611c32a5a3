"""A saved model's folder: JSON and safetensors, with all that is needed to run it."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import xxhash
from pydantic import BaseModel, Field, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from spanloop.errors import ModelError, ShortOfMemoryError
from spanloop.manifest import MANIFEST
from spanloop.model.batching import is_out_of_memory
from spanloop.model.calibration import Evidence

FORMAT = 2
ENCODER = "encoder.json"
TOKENIZER = "tokenizer.json"
WEIGHTS = "weights.safetensors"


class Manifest(BaseModel):
    """Format 1 has neither attributes nor calibration."""

    format: int = FORMAT
    encoder: str
    labels: tuple[str, ...] = Field(min_length=1)
    window: int = Field(gt=0)
    attributes: dict[str, tuple[str, ...]] = {}
    calibration: Evidence = ()
    weights_xxh3: str | None = None
    """Weights with a damaged stretch would still load, and give wrong spans."""


def write(folder: Path, manifest: Manifest, config: str, tokenizer: Tokenizer, model: nn.Module) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        save_file({name: tensor.contiguous() for name, tensor in _tensors(model).items()}, folder / WEIGHTS)
        (folder / ENCODER).write_text(config, "utf-8")
        (folder / TOKENIZER).write_text(tokenizer.to_str(), "utf-8")
        fields = manifest.model_dump() | {"weights_xxh3": _checksum(folder / WEIGHTS)}
        # Last, so that a folder with a manifest is whole.
        (folder / MANIFEST).write_text(json.dumps(fields, indent=2), "utf-8")
    except (OSError, SafetensorError) as error:
        raise ModelError(
            f"The model can't be saved in {folder}: {error}. Check the free space and the permissions."
        ) from error


def read_manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).is_file():
        raise ModelError(
            f"{folder} holds no Spanloop model: {MANIFEST} is missing. Check the path, or train again."
        )
    with reading(folder / MANIFEST) as file:
        fields = read_json(file)
        version = fields["format"]
        newer = version > FORMAT
    if newer:
        raise ModelError(
            f"The model in {folder} has format {version}, and this Spanloop reads up to {FORMAT}. "
            "Upgrade Spanloop."
        )
    with reading(file):
        try:
            return Manifest.model_validate(fields)
        except ValidationError as error:
            problem = error.errors()[0]
            raise ValueError(f"{problem['loc'][0]}: {problem['msg']}") from None


def read_json(file: Path) -> Any:
    return json.loads(file.read_bytes())


def read_weights(folder: Path, model: nn.Module, manifest: Manifest) -> None:
    with reading(folder / WEIGHTS) as file, safe_open(file, "pt") as stored, torch.no_grad():
        if manifest.weights_xxh3 and manifest.weights_xxh3 != _checksum(file):
            raise ValueError("it has changed since it was saved")
        for name, tensor in _tensors(model).items():
            saved = stored.get_tensor(name)
            if manifest.format == 1:
                saved = _from_format_1(name, saved)
            if saved.shape != tensor.shape:
                raise ValueError(f"{name} has the shape {list(saved.shape)}, not {list(tensor.shape)}")
            tensor.copy_(saved)


def _checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, xxhash.xxh3_64).hexdigest()


def _from_format_1(name: str, tensor: Tensor) -> Tensor:
    """It lacks the last three shapes. With no weight, they change nothing."""
    if name == "shape_embeddings":
        return torch.cat([tensor, tensor.new_zeros(3, tensor.shape[1])])
    if name == "head":
        return torch.cat([tensor[:, :-1], tensor.new_zeros(len(tensor), 3), tensor[:, -1:]], 1)
    return tensor


@contextmanager
def reading(file: Path) -> Iterator[Path]:
    """Report any failure inside as damage to this file. Some of the readers raise a bare `Exception`."""
    try:
        yield file
    except Exception as error:
        if is_out_of_memory(error):
            raise ShortOfMemoryError(f"There is not enough free memory to load {file}. Free some.") from error
        raise ModelError(
            f"The model in {file.parent} is damaged: {file.name} can't be read "
            f"({type(error).__name__}: {error}). Restore the folder, or train again."
        ) from error


def _tensors(model: nn.Module) -> dict[str, Tensor]:
    # Unlike `state_dict`, this has every buffer, so loading needs no initialisation at all.
    return {
        name: tensor for name, tensor in (*model.named_parameters(), *model.named_buffers()) if tensor.numel()
    }
