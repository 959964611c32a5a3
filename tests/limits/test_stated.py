"""docs/limits.md states every limit, as the code has it."""

import re
from pathlib import Path

from spanloop import attributes, limits, predicting, queries
from spanloop.server.api.predicting import PredictRequest
from spanloop.sources import definitions, expressions, managing, rule_files, spacy_finders
from spanloop.submitting import Submission

PAGE = Path(__file__).parents[2] / "docs/limits.md"
UNITS = {"": 1, " KB": 2**10, " MB": 2**20, " GB": 2**30}
NO_ONE_MEETS = {"ROW_ID", "FORM_PARTS"}


def most(shape, field):
    schema = shape.model_json_schema()["properties"][field]
    return schema.get("maxItems") or schema["anyOf"][0]["maxLength"]


# The figures of each row. A string names one in spanloop.limits.
ROWS = {
    "a document": ["DOCUMENT_CHARACTERS"],
    "an id": ["ID_CHARACTERS"],
    "the name of": ["NAME_CHARACTERS"],
    "labels": ["LABELS"],
    "attributes": [attributes.MOST_ATTRIBUTES, attributes.MOST_VALUES],
    "a review's comment": [most(Submission, "comment")],
    "a search": [queries.LONGEST_QUERY],
    "a line": ["LINE_CHARACTERS"],
    "JSON nesting": ["JSON_DEPTH"],
    "what a file unpacks to": ["UNPACKED_FREE_BYTES", "EXPANSION", "UNPACKED_BYTES"],
    "archives": ["ARCHIVE_DEPTH"],
    "a DocBin": ["DOCBIN_BYTES"],
    "a PDF": ["PDF_PAGES", "PDF_BYTES"],
    "reading or drawing": ["PDF_PAGE_SECONDS", "PDF_MEMORY_BYTES"],
    "Tesseract": ["OCR_PAGE_SECONDS"],
    "an upload": ["UPLOAD_BYTES", "UPLOAD_FILES"],
    "any other request": ["REQUEST_BYTES"],
    "a request from someone": ["STRANGER_BYTES"],
    "a PDF on the Try it page": ["TRIED_PAGES"],
    "a prediction request": [most(PredictRequest, "texts"), "DOCUMENT_CHARACTERS"],
    "the wait": [predicting._WAIT_SECONDS],
    "sources": [managing.MOST_SOURCES],
    "a list": [definitions.MOST_ENTRIES, definitions.LONGEST_ENTRY, rule_files.LARGEST_FILE_BYTES],
    "an expression": [expressions.LONGEST_EXPRESSION],
    "an expression's time": [expressions._SECONDS, expressions._CHARACTERS_PER_FURTHER_SECOND],
    "a token pattern": [spacy_finders._MOST_OPEN_ENDED, spacy_finders._MOST_OPTIONAL],
    "a token pattern's match": [spacy_finders._LONGEST_MATCH_TOKENS],
}


def test_the_page_has_the_figures_of_the_code():
    rows = re.findall(r"^\| (.+?) \| (.*\d.*) \|$", PAGE.read_text(), re.M)
    for (subject, cell), (start, figures) in zip(rows, ROWS.items(), strict=True):
        stated = [
            int(n.replace(",", "")) * UNITS[unit] for n, unit in re.findall(r"(\d[\d,]*)( [KMG]B)?", cell)
        ]
        assert subject.startswith(start)
        assert stated == [getattr(limits, each) if isinstance(each, str) else each for each in figures], (
            subject
        )


def test_the_page_leaves_no_limit_out():
    stated = {each for figures in ROWS.values() for each in figures}
    assert {name for name in vars(limits) if name.isupper()} - stated == NO_ONE_MEETS
