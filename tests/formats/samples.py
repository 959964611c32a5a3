"""Small files in every format, and short ways to look at what was read."""

import io
import json
import zipfile
from collections import Counter

import openpyxl
from hypothesis import HealthCheck, settings

from spanloop.formats.records import Entry
from spanloop.formats.writing import WRITERS
from spanloop.spans import Span
from tests.strategies import LABELS

SPAN_WRITERS = {name: writer for name, writer in WRITERS.items() if not writer.of_fields}
reusing_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])

TEXT = "Zoë Lund went to Oslo"
SPANS = [Span(0, 8, "PER"), Span(17, 21, "LOC")]
PHRASES = [("Zoë Lund", "PER"), ("Oslo", "LOC")]


def written(name, entries, labels=LABELS):
    notes = Counter()
    return b"".join(WRITERS[name].write(iter(entries), labels, notes)), +notes


def entry(text=TEXT, spans=SPANS, key="a", meta=None, **more):
    return Entry(key, text, meta or {}, None if spans is None else dict.fromkeys(spans), **more)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def phrases(record, review=0):
    return [(record.text[start:end], label) for start, end, label in record.reviews[review].spans]


def noted(record, words):
    return sum(words in note for note in record.notes)


def json_samples():
    """The same sentence and spans, as each tool writes them."""
    objects = [span._asdict() for span in SPANS]
    regions = [{"start": a, "end": b, "text": TEXT[a:b], "labels": [label]} for a, b, label in SPANS]
    offsets = [{"start_offset": a, "end_offset": b, "label": label} for a, b, label in SPANS]
    results = [{"type": "labels", "value": region} for region in regions]
    samples = [
        ("JSON Lines", {"id": 1, "text": TEXT, "spans": objects, "meta": {"a": 1}, "fields": {}}),
        ("JSON Lines", {"text": TEXT, "entities": objects}),
        ("JSON Lines", {"text": TEXT, "ents": objects, "tokens": [{"start": 0}]}),
        ("spaCy list", [TEXT, {"entities": SPANS}]),
        ("Prodigy", {"text": TEXT, "spans": objects, "answer": "accept", "_view_id": "ner_manual"}),
        ("doccano", {"id": 1, "text": TEXT, "label": SPANS, "Comments": []}),
        ("doccano", {"id": 1, "data": TEXT, "label": SPANS}),
        ("doccano", {"text": TEXT, "labels": SPANS}),
        ("doccano", {"text": TEXT, "entities": offsets, "relations": []}),
        ("doccano", {"text": TEXT, "annotations": [each | {"user": 1} for each in offsets]}),
        ("Label Studio", {"data": {"text": TEXT}, "annotations": [{"completed_by": 1, "result": results}]}),
        ("Label Studio", {"data": {"body": TEXT}, "completions": [{"result": results}], "predictions": []}),
        ("Label Studio", {"text": TEXT, "ner": regions, "annotator": 1, "annotation_id": 1}),
        ("Hugging Face tokens", {"tokens": TEXT.split(), "ner_tags": ["B-PER", "I-PER", "O", "O", "B-LOC"]}),
    ]
    return json.loads(json.dumps(samples))


def file_samples():
    article = "7|t|Zoë Lund\n7|a|went to Oslo\n7\t0\t8\tZoë Lund\tPER\n7\t17\t21\tOslo\tLOC\n"
    cell = json.dumps([span._asdict() for span in SPANS])
    return {
        **{f"{name}{writer.suffix}": written(name, [entry()])[0] for name, writer in SPAN_WRITERS.items()},
        "book.xlsx": workbook(notes=[["text", "spans"], [TEXT, cell]]),
        "table.tsv": f"text\tspans\n{TEXT}\t{cell}\n".encode(),
        "articles.txt": article.encode(),
        "brat.zip": zipped({"a.txt": TEXT, "a.ann": "T1\tPER 0 8\tZoë Lund\nT2\tLOC 17 21\tOslo\n"}),
    }
