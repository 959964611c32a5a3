import pytest
import torch

from spanloop.errors import ModelError
from spanloop.model import encoders
from spanloop.model.encoders import ENGLISH, MULTILINGUAL, SMALL, choose_encoder, larger_encoder


@pytest.mark.parametrize(
    "texts",
    [
        [],
        ["12 345", "😀"],
        ["omg cant wait 4 the gig 2nite 😂😂🔥 @dj_kwesi #fridayfeels https://t.co/xQz81", "lol same tbh 💀"],
        ["KEDAI MAJU SDN BHD\nTAX INVOICE\nQTY ITEM AMOUNT\n2 ICED COFFEE 9.80\nSUBTOTAL CASH CHANGE"],
        ["Germline mutations of the β-catenin gene were absent in patients with adenomatous polyposis."],
    ],
)
def test_english_of_any_kind_gets_an_english_encoder(texts):
    assert choose_encoder(texts) in (SMALL, *ENGLISH.values())


@pytest.mark.parametrize(
    "text",
    [
        "他昨天从北京飞到了上海。",
        "Вчера она приехала в Казань.",
        "وصل الوزير إلى القاهرة أمس",
        "Die Stadt will im kommenden Jahr eine neue Schule bauen.",
        "La mairie ouvrira une nouvelle école au printemps prochain.",
        "Pemerintah kota akan membangun jembatan baru tahun depan.",
    ],
)
def test_other_languages_get_the_multilingual_encoder(text):
    assert choose_encoder([text]) in MULTILINGUAL.values()


@pytest.mark.parametrize(
    ("texts", "usual", "thorough"),
    [
        (["We met Ada in Oslo."], ENGLISH["cpu"], ENGLISH["cuda"]),
        (["We met Ada in Oslo. " * 60], SMALL, ENGLISH["cuda"]),
        (["We met Ada in Oslo. " * 60] * 2_000, SMALL, SMALL),
        (["TOTAL DUE IN CASH"], SMALL, SMALL),
        (["他昨天从北京飞到了上海。"], MULTILINGUAL["cpu"], MULTILINGUAL["cuda"]),
    ],
)
def test_a_cpu_gets_the_largest_encoder_that_pays(monkeypatch, texts, usual, thorough):
    monkeypatch.setattr(encoders, "best_device", lambda: torch.device("cpu"))
    assert choose_encoder(texts) == usual
    assert larger_encoder(usual, texts) == thorough
    assert larger_encoder("someone/their-own", texts) == "someone/their-own"


def test_the_sample_spans_all_the_texts():
    texts = ["Thank you."] * 1_000 + ["他昨天从北京飞到了上海。"] * 1_000
    assert choose_encoder(texts) in MULTILINGUAL.values()


def test_the_english_encoder_can_be_chosen_when_no_other_is_at_hand(monkeypatch, tokenizer):
    def load_tokenizer(name):
        if name not in ENGLISH.values():
            raise ModelError("offline")
        return tokenizer

    monkeypatch.setattr(encoders, "load_tokenizer", load_tokenizer)
    assert choose_encoder(["A table for two, please."]) in ENGLISH.values()
