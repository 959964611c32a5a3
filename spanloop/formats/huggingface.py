"""Hugging Face token classification: a list of `tokens`, and a list of `ner_tags` as names or numbers."""

from collections.abc import Sequence
from typing import Any

from spanloop.errors import InputError
from spanloop.formats.documents import document
from spanloop.formats.input_file import InputFile
from spanloop.formats.json_values import find_key, shown
from spanloop.formats.marks import fitted
from spanloop.formats.records import Record, Verdict
from spanloop.formats.tagging import marks_of, place_words

TAG_KEYS = ("ner_tags", "tags", "labels", "ner")
_TOKEN_KEYS = ("tokens", "words")


def resembles(given: dict[str, Any], text_column: str) -> bool:
    tokens, tags = _list_key(given, _TOKEN_KEYS), _list_key(given, TAG_KEYS)
    if not tokens:
        return False
    # Beside a text, `tags` and `labels` may be about the whole of it.
    tagged = tags == "ner_tags" or (tags != "" and len(given[tags]) == len(given[tokens]))
    return tagged or not isinstance(given.get(find_key(given, text_column) or ""), str)


def has_phrases_for_spans(given: dict[str, Any]) -> bool:
    """WikiANN repeats its tags under `spans`, as `PER: Ada`."""
    return "ner_tags" in given and "text" not in given


def read(place: str, given: dict[str, Any], file: InputFile, tag_names: Sequence[str], number: int) -> Record:
    words = [str(word) for word in given.pop(_list_key(given, _TOKEN_KEYS))]
    tags = given.pop(_list_key(given, TAG_KEYS), None)
    text_key = file.options.text_column or "text"
    notes: list[str] = []
    stated = given.get(text_key)
    given[text_key], tokens = place_words(words, stated if isinstance(stated, str) else None, notes)
    # Each split numbers its rows from 0, and sentences repeat, so neither alone can be the id.
    if not file.options.id_column and str(given.get("id", number)).isdecimal():
        given.setdefault("row", given.pop("id", number))
    record = document(place, given, file)
    record.notes += notes
    if tags is not None:
        if len(tags) != len(words):
            raise InputError(f"there are {len(words)} tokens but {len(tags)} tags. Each token needs one.")
        marks = marks_of(tokens, [_name(tag, tag_names) for tag in tags])
        record.reviews = [Verdict(fitted(record, marks))]
    return record


def _list_key(given: dict[str, Any], keys: Sequence[str]) -> str:
    for key in keys:
        value = given.get(key)
        if isinstance(value, list) and not (value and isinstance(value[0], dict | list)):
            return key
    return ""


def _name(tag: Any, names: Sequence[str]) -> str:
    if isinstance(tag, str) and not (tag.isdecimal() and len(tag) < 9):
        if tag.strip() in ("", "-", "_"):
            raise InputError(f"the tag {shown(tag)} says nothing. Use O for a token outside any entity.")
        return tag.strip()
    if type(tag) not in (str, int):
        raise InputError(f"the tag {shown(tag)} is neither a name nor a whole number.")
    if not names:
        raise InputError(
            "the tags are numbers, and the file does not say what they stand for. "
            "Give their names in order (--tag-names O,B-PER,I-PER, or Tag names on the upload page)."
        )
    if not 0 <= int(tag) < len(names):
        raise InputError(f"the tag {tag} has no name: the {len(names)} tag names are numbered from 0.")
    return names[int(tag)]
