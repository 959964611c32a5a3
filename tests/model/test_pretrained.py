import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import huggingface_hub
import pytest
from safetensors.torch import load_file, save_file
from transformers import GPT2Config

from spanloop.errors import ModelError
from spanloop.model.pretrained import load_encoder


@pytest.fixture
def hub(monkeypatch):
    """A stand-in for the hub that answers every request with `status`, and counts them."""

    class Handler(BaseHTTPRequestHandler):
        status, requests = 503, 0

        def do_HEAD(self):
            Handler.requests += 1
            self.send_error(Handler.status)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", address)
        monkeypatch.setattr(huggingface_hub, "hf_hub_url", lambda name, file: f"{address}/{name}/{file}")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield Handler
        server.shutdown()


@pytest.mark.parametrize(("status", "message"), [(404, "Check the spelling"), (503, "can't be downloaded")])
def test_a_failed_download_is_reported_after_one_try(hub, status, message):
    hub.status = status
    with pytest.raises(ModelError, match=message):
        load_encoder("someone/an-encoder")
    assert hub.requests == 1


def test_a_cached_encoder_loads_silently_without_the_hub(trained, hub, capfd):
    encoder, _ = load_encoder(trained.encoder_name)
    assert (encoder.config.model_type, hub.requests) == ("bert", 0)
    assert capfd.readouterr() == ("", "")


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(ModelError, match=r"no folder .*absent"):
        load_encoder(str(tmp_path / "absent"))


def test_a_decoder_is_refused_before_its_weights_are_needed(tmp_path):
    GPT2Config().save_pretrained(tmp_path)
    with pytest.raises(ModelError, match="gpt2 model, not an encoder"):
        load_encoder(str(tmp_path))


@pytest.fixture
def folder(tiny_encoders, tmp_path):
    return shutil.copytree(tiny_encoders["bert"], tmp_path / "encoder")


@pytest.mark.parametrize("files", ["config.json", "tokenizer*", "model.safetensors"])
def test_an_incomplete_folder_is_refused(folder, files):
    for file in folder.glob(files):
        file.unlink()
    with pytest.raises(ModelError, match="can't be loaded"):
        load_encoder(str(folder))


def test_missing_weights_are_not_made_up(folder):
    file = folder / "model.safetensors"
    save_file({name: tensor.clone() for name, tensor in load_file(file).items() if "query" not in name}, file)
    with pytest.raises(ModelError, match=r"weights lack .*query"):
        load_encoder(str(folder))
