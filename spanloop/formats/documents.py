"""What every JSON record and table row shares, whichever tool wrote it: text, id, fields and meta."""

import math
from collections.abc import Iterable
from typing import Any

from spanloop import limits
from spanloop.errors import InputError
from spanloop.formats.input_file import InputFile
from spanloop.formats.json_values import find_key, shown
from spanloop.formats.records import Entry, Record, derived_id


def document(place: str, given: dict[str, Any], file: InputFile) -> Record:
    """Whatever the caller has not taken out of `given` becomes meta."""
    options = file.options
    if not file.detected.columns:
        show_columns(file, given)
    if options.text_column or "text" not in given:
        text = _take(given, options.text_column or "text", "text")
    else:
        text = given.pop("text")
    key = _take(given, options.id_column, "id") if options.id_column else given.pop("id", None)
    fields = given.pop("fields", None)
    if not isinstance(text, str):
        raise InputError(f'"{options.text_column or "text"}" is {shown(text)}. It must be a string.')
    if fields is not None and not isinstance(fields, dict):
        raise InputError(f'"fields" is {shown(fields)}. It must be an object of names and values.')
    if fields:  # NaN is how pandas writes a blank cell. Stored, it would turn into null, which means absent.
        fields = {
            name: value
            for name, value in fields.items()
            if not (isinstance(value, float) and not math.isfinite(value))
        }
    meta = _meta(given) if given else {}
    key = derived_id(text, meta) if key is None or key == "" else _id(key)
    return Record(place, key, text, meta, fields=fields)


def document_object(entry: Entry) -> dict[str, Any]:
    """What `document` reads back."""
    given: dict[str, Any] = {"id": entry.id, "text": entry.text}
    if entry.meta:
        given["meta"] = entry.meta
    if entry.fields is not None:
        given["fields"] = entry.fields
    return given


def own_author(given: dict[str, Any]) -> str | None:
    """Takes out `annotator`, under which Spanloop's exports name an account."""
    if not isinstance(given.get("annotator"), str):
        return None
    name: str = given.pop("annotator")
    return limits.clean_name(name, "person's") if name.strip() else None


def show_columns(file: InputFile, columns: Iterable[str]) -> None:
    detected, options = file.detected, file.options
    detected.columns = list(columns)
    detected.text_column = find_key(detected.columns, options.text_column or "text")
    detected.id_column = find_key(detected.columns, options.id_column or "id")


def missing(wanted: str, role: str, kind: str, present: Iterable[str]) -> InputError:
    names = ", ".join(repr(name[:40]) for name in list(present)[:20]) or "none"
    return InputError(
        f'there is no "{wanted}" {kind} (its {kind}s: {names}). '
        f"Name the one that holds the {role} (--{role}-column, or the choice on the upload page)."
    )


def _take(given: dict[str, Any], wanted: str, role: str) -> Any:
    key = wanted if wanted in given else find_key(given, wanted)
    if key is None:
        raise missing(wanted, role, "key", given)
    return given.pop(key)


def _meta(rest: dict[str, Any]) -> dict[str, Any]:
    meta = rest.pop("meta", None)
    meta = {} if meta is None else meta if isinstance(meta, dict) else {"meta": meta}
    for key, value in rest.items():
        if meta.setdefault(key, value) != value and meta[key] is not value:
            raise InputError(
                f'{key!r} stands both in "meta" and beside it, with different values. Rename one.'
            )
    return meta


def _id(value: Any) -> str | int:
    if type(value) is str and len(value) <= limits.ID_CHARACTERS:
        return value
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    if isinstance(value, bool) or not isinstance(value, (str, int)):
        raise InputError(f'"id" is {shown(value)}. It must be a string or a whole number.')
    if len(str(value)) > limits.ID_CHARACTERS:
        raise InputError(
            f'"id" is longer than {limits.ID_CHARACTERS} characters. Shorten it, or move it to "meta".'
        )
    return value
