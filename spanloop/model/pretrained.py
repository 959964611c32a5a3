"""Getting an encoder and its tokenizer from a folder, the local cache or the Hugging Face Hub."""

import logging
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import huggingface_hub as hub
import torch
import transformers
from huggingface_hub import errors as hub_errors
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedModel
from transformers.models.auto import modeling_auto

from spanloop.errors import ModelError
from spanloop.model.hardware import best_device

Loaded = TypeVar("Loaded")

_TOKENIZER_FILES = ["*token*.json", "vocab.*", "merges.txt", "*.model"]
WEIGHT_FILES = ["model*.safetensors", "model.safetensors.index.json"]
_WAY_ON = "Choose a text encoder such as FacebookAI/roberta-base, by its Hugging Face name or as a folder."


def load_encoder(name_or_folder: str) -> tuple[PreTrainedModel, Tokenizer]:
    # The configuration comes first, so that an unsuitable model is refused before its weights are fetched.
    config = load(
        name_or_folder, [], lambda folder: AutoConfig.from_pretrained(folder, trust_remote_code=False)
    )
    if not (
        config.model_type in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES
        or config.model_type in modeling_auto.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES
    ):
        raise ModelError(
            f"{name_or_folder} is a {config.model_type} model, not an encoder that reads text in both "
            f"directions. {_WAY_ON}"
        )
    tokenizer = load_tokenizer(name_or_folder)
    return load(name_or_folder, WEIGHT_FILES, _read_encoder), tokenizer


def load_tokenizer(name_or_folder: str, way_on: str = _WAY_ON) -> Tokenizer:
    return load(name_or_folder, _TOKENIZER_FILES, _read_tokenizer, way_on)


def empty_encoder(config: dict[str, Any]) -> PreTrainedModel:
    """An encoder of this configuration whose tensors are yet to be filled."""
    with _quiet(), torch.device("meta"):
        whole = AutoModel.from_config(  # type: ignore[no-untyped-call]
            AutoConfig.for_model(**config), **model_options()
        )
    return _encoder_half(whole).to_empty(device="cpu")


def load(
    name_or_folder: str, files: list[str], read: Callable[[Path], Loaded], way_on: str = _WAY_ON
) -> Loaded:
    """Read from a folder, else from the cache, else after a download of the files."""
    files = ["config.json", *files]
    folder = Path(name_or_folder)
    with _quiet():
        if not os.path.isdir(name_or_folder):  # noqa: PTH112 (unlike Path, it takes any string)
            # The cache may hold none of the files or only some, and each lack fails in its own way.
            with suppress(Exception):
                return read(
                    Path(hub.hf_hub_download(name_or_folder, "config.json", local_files_only=True)).parent
                )
            folder = _download(name_or_folder, files, way_on)
        try:
            return read(folder)
        except Exception as error:
            raise ModelError(
                f"The model {name_or_folder} can't be loaded: {_cause(error)}. {way_on}"
            ) from error


def _download(name: str, files: list[str], way_on: str) -> Path:
    try:
        # Unlike a download, this doesn't retry, so an unreachable hub is reported at once.
        hub.get_hf_file_metadata(
            hub.hf_hub_url(name, "config.json"), timeout=hub.constants.HF_HUB_ETAG_TIMEOUT
        )
        return Path(hub.snapshot_download(name, allow_patterns=files, ignore_patterns=["*/*"]))
    except hub_errors.HFValidationError as error:
        raise ModelError(f"There is no folder {name}, and it is not a model's name. {way_on}") from error
    except Exception as error:
        if isinstance(error, hub_errors.HfHubHTTPError) and error.response.status_code in (401, 403, 404):
            raise ModelError(
                f"There is no folder {name}, and the Hugging Face Hub gives no model of that name "
                f"(HTTP {error.response.status_code}). Check the spelling; for a private one, set HF_TOKEN."
            ) from error
        raise ModelError(
            f"The model {name} can't be downloaded: {_cause(error)}. "
            "Check the connection to the Hugging Face Hub, or copy the model here and give its folder."
        ) from error


def _cause(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


def _read_tokenizer(folder: Path) -> Tokenizer:
    loaded = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    tokenizer = getattr(loaded, "backend_tokenizer", None)
    if not isinstance(tokenizer, Tokenizer):
        raise ValueError("it has no fast tokenizer, which is needed for character offsets")
    # Without its files, transformers makes up a tokenizer that knows only the special tokens.
    if tokenizer.get_vocab_size() <= len(tokenizer.get_added_tokens_decoder()) + 1:
        raise ValueError("its tokenizer files are missing")
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


def _read_encoder(folder: Path) -> PreTrainedModel:
    # Weights that the checkpoint lacks, such as an unused pooler, are drawn from the global generator.
    with torch.random.fork_rng(devices=[]):
        whole, report = AutoModel.from_pretrained(
            folder, use_safetensors=True, output_loading_info=True, **model_options()
        )
    encoder = _encoder_half(whole)
    missing = [key for key in report["missing_keys"] if not key.startswith(("pooler.", "decoder."))]
    if missing:
        raise ValueError(f"its weights lack {min(missing)}")
    # One trial shows whether it works on subwords alone; some also want a page layout or a language.
    with torch.no_grad():
        encoder(inputs_embeds=encoder.get_input_embeddings()(torch.zeros((1, 8), dtype=torch.long)))
    return encoder


def model_options() -> dict[str, Any]:
    # On a CPU the fused attention kernel is slow to differentiate.
    attention = "eager" if best_device().type == "cpu" else None
    return {"dtype": torch.float32, "trust_remote_code": False, "attn_implementation": attention}


def fuse_attention(encoder: PreTrainedModel) -> None:
    """For one that is not trained: go back to transformers' own choice, the fused kernel where it has one."""
    with _quiet():
        encoder.set_attn_implementation(encoder.get_correct_attn_implementation(None))


def _encoder_half(whole: Any) -> PreTrainedModel:
    encoder: PreTrainedModel = whole.get_encoder() if hasattr(whole, "decoder") else whole
    return encoder


@contextmanager
def _quiet() -> Iterator[None]:
    """Hold back load reports, progress bars and warnings: what matters in them is raised as an error."""
    logs = transformers.logging
    verbosity, hub_verbosity, bars = (
        logs.get_verbosity(),
        hub.logging.get_verbosity(),
        logs.is_progress_bar_enabled(),
    )
    with warnings.catch_warnings(action="ignore"):
        logs.set_verbosity(logging.CRITICAL)
        hub.logging.set_verbosity(logging.CRITICAL)
        logs.disable_progress_bar()  # type: ignore[no-untyped-call]
        try:
            yield
        finally:
            logs.set_verbosity(verbosity)
            hub.logging.set_verbosity(hub_verbosity)
            if bars:
                logs.enable_progress_bar()  # type: ignore[no-untyped-call]
