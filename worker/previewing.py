"""The preview job: what an import of these files would make of their first records."""

import time
from collections import Counter
from dataclasses import asdict
from statistics import median
from typing import Any

from spanloop.excerpts import excerpt
from spanloop.formats.records import Problem, Record, Refusal
from spanloop.importing.attribution import as_suggestions
from spanloop.importing.options import ImportRequest
from spanloop.importing.splitting import LONG_TEXT_CHARACTERS, cut, find_cuts
from spanloop.pdfs.pages import Extent
from spanloop.uploads import reader_of

from .run import Run

_READ_RECORDS = 200
_READ_PAGES = 2
_READ_SECONDS = 3
_SHOWN = 5
_EXCERPT_CHARACTERS = 400


def perform(run: Run) -> None:
    request = ImportRequest.model_validate(run.job.parameters)
    options = request.options
    # Or reading would stop before a sheet.
    request.files.sort(key=lambda file: (not file.holds_values, file.name.lower().endswith((".pdf", ".zip"))))
    reader = reader_of(run.site, request)
    reader.pdf_extent, reader.on_progress = Extent(first_pages=_READ_PAGES), run.report
    deadline = time.monotonic() + _READ_SECONDS  # scanned pages are slow
    lengths: list[int] = []
    problems: list[str] = []
    warnings: list[str] = []
    notes: Counter[str] = Counter()
    samples: list[dict[str, Any]] = []
    labels: dict[str, None] = {}
    fields: dict[str, None] = {}
    is_cut_short = False
    for number, item in enumerate(reader):
        if is_cut_short := number == _READ_RECORDS or (number > 0 and time.monotonic() > deadline):
            break
        if isinstance(item, Problem):
            (warnings if isinstance(item, Refusal) else problems).append(str(item))
            continue
        if options.spans_as == "suggestions":
            as_suggestions(item)
        lengths.append(len(item.text))
        warnings += [f"{item.place}: {warning}" for warning in item.warnings]
        fields |= dict.fromkeys(item.fields or ())
        notes.update(item.notes)
        labels |= {span.label: None for verdict in item.reviews for span in verdict.spans}
        labels |= {span.label: None for span in item.suggestions or ()}
        if len(samples) < _SHOWN:
            pieces = cut(item, find_cuts([item], options.split)) if options.split else [item]
            samples += map(_sample, pieces[: _SHOWN - len(samples)])
    fields |= {name: None for row in reader.known_values for name in row.values}
    one_of_each = {each.format: each for each in reversed(reader.detected)}
    result = {
        "detected": [asdict(each) for each in reversed(one_of_each.values())],
        "is_cut_short": is_cut_short,
        "fields": list(fields),
        "rows": [row._asdict() for row in reader.known_values[:_SHOWN]],
        "warnings": warnings[:_SHOWN],
        "records": len(lengths) + len(problems),
        "samples": samples,
        "labels": list(labels),
        "problems": problems[:_SHOWN],
        "notes": notes,
        "is_long": bool(lengths) and not fields and median(lengths) > LONG_TEXT_CHARACTERS,
    }
    with run.site.database.write() as connection:
        run.finish(connection, "", result)


def _sample(record: Record) -> dict[str, Any]:
    done = [verdict for verdict in record.reviews if verdict.status == "done"]
    spans = done[-1].spans if done else record.suggestions or ()
    return {
        "id": record.meta["file"] if record.pdf else record.id,
        "state": "reviewed" if done else "suggested" if spans else "unlabelled",
        "pieces": [piece._asdict() for piece in excerpt(record.text, spans, _EXCERPT_CHARACTERS)],
    }
