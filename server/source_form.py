"""Between the source editor's form and a draft."""

import json
from typing import Any

from flask import request

from spanloop.sources import rule_files
from spanloop.sources.definitions import Draft, draft_from

_EDITED_LINES = 5000
"""A longer list would make the page slow, so it can only be replaced whole."""
_LISTS = ("entries", "patterns")


def filled(stored: dict[str, Any]) -> dict[str, Any]:
    """The form's values, from what `managing.draft_of` gives."""
    definition = stored["definition"]
    listed: list[Any] = next((definition[name] for name in _LISTS if name in definition), [])
    kept = len(listed) if len(listed) > _EDITED_LINES else 0
    lines = (each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in listed)
    return {
        **definition,
        **stored,
        "cues": "\n".join(definition.get("cues", ())),
        "labels": ", ".join(f"{own}={label}" for own, label in stored["labels"].items()),
        "lines": "" if kept else "\n".join(lines),
        "kept": kept,
    }


def submitted(stored: dict[str, Any] | None) -> Draft:
    form = request.form
    kind = form.get("kind", "")
    definition: dict[str, Any] = {"kind": kind}
    definition |= {
        name: form[name].strip() for name in ("model", "pipeline", "side", "within") if name in form
    }
    if kind in ("spacy", "huggingface"):
        definition["numeric"] = "numeric" in form
    if kind in ("words", "regex", "cue"):
        definition["match_case"] = "match_case" in form
    if kind in ("regex", "cue"):
        definition["expression"] = form.get("expression", "")
    if kind == "cue":
        definition["cues"] = rule_files.entries_in(form.get("cues", ""), "the cues")
        definition["types"] = form.getlist("types")
    if kind in ("words", "cue", "patterns"):
        name = "patterns" if kind == "patterns" else "entries"
        earlier = stored["definition"].get(name, []) if stored else []
        definition[name] = _listed(kind, earlier)
    return draft_from(
        {
            "definition": definition,
            "name": form.get("name", ""),
            "label": form.get("label", "").strip(),
            "labels": rule_files.mapping_in([form.get("labels", "")]),
            "teaches": "teaches" in form,
        }
    )


def _listed(kind: str, earlier: list[Any]) -> list[Any]:
    read = rule_files.patterns_in if kind == "patterns" else rule_files.entries_in
    if (file := request.files.get("file")) and file.filename:
        return read(rule_files.decoded(file.read(), file.filename), file.filename)
    typed = request.form.get("lines", "")
    return earlier if not typed.strip() and len(earlier) > _EDITED_LINES else read(typed)
