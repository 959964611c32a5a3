"""The preview job: what an import of these files would make of their first records."""

from collections import Counter
from dataclasses import asdict
from itertools import islice
from statistics import median
from typing import Any

from spanloop.excerpts import excerpt
from spanloop.formats.records import Problem, Record
from spanloop.importing.attribution import as_suggestions
from spanloop.importing.options import ImportRequest
from spanloop.importing.splitting import LONG_TEXT_CHARACTERS, cut, find_cuts
from spanloop.uploads import reader_of

from .run import Run

_READ_RECORDS = 200
_SHOWN = 5
_EXCERPT_CHARACTERS = 400


def perform(run: Run) -> None:
    request = ImportRequest.model_validate(run.job.parameters)
    options = request.options
    reader = reader_of(run.site, request)
    lengths: list[int] = []
    problems: list[str] = []
    notes: Counter[str] = Counter()
    samples: list[dict[str, Any]] = []
    labels: dict[str, None] = {}
    for item in islice(reader, _READ_RECORDS):
        if isinstance(item, Problem):
            problems.append(str(item))
            continue
        if options.spans_as == "suggestions":
            as_suggestions(item)
        lengths.append(len(item.text))
        notes.update(item.notes)
        labels |= {span.label: None for verdict in item.reviews for span in verdict.spans}
        labels |= {span.label: None for span in item.suggestions or ()}
        if len(samples) < _SHOWN:
            pieces = cut(item, find_cuts([item], options.split)) if options.split else [item]
            samples += map(_sample, pieces[: _SHOWN - len(samples)])
    result = {
        "detected": [asdict(each) for each in reader.detected[:_SHOWN]],
        "records": len(lengths) + len(problems),
        "samples": samples,
        "labels": list(labels),
        "problems": problems[:_SHOWN],
        "notes": notes,
        "is_long": bool(lengths) and median(lengths) > LONG_TEXT_CHARACTERS,
    }
    with run.site.database.write() as connection:
        run.finish(connection, "", result)


def _sample(record: Record) -> dict[str, Any]:
    done = [verdict for verdict in record.reviews if verdict.status == "done"]
    spans = done[-1].spans if done else record.suggestions or ()
    return {
        "id": record.id,
        "state": "reviewed" if done else "suggested" if spans else "unlabelled",
        "pieces": [piece._asdict() for piece in excerpt(record.text, spans, _EXCERPT_CHARACTERS)],
    }
