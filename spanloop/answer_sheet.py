"""Answers as a table, with one row for each document."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import islice
from typing import Any

from sqlalchemy import Connection

from spanloop.fields import reviewing
from spanloop.fields.answers import Answer, Candidate
from spanloop.fields.scoring import truth_of
from spanloop.fields.values import Field
from spanloop.formats.known_values import OWN_DOUBTS, OWN_KEYS, OWN_REMARKS, OWN_SEPARATOR
from spanloop.site import Site
from spanloop.store import documents, fields, labels, totals
from spanloop.store.projects import Project
from spanloop.wording import counted

Cell = str | Decimal

JOB_PARAMETERS = {"answers": "xlsx"}
"""Those of an export job that writes a project's answers for Excel."""
QUICK_EXCEL_ROWS = 5000

_EXACT_IN_EXCEL = re.compile(r"-?(?:0|[1-9][0-9]{0,10})(?:\.[0-9]{1,4})?")  # it keeps 15 digits
_DOCUMENTS_AT_ONCE = 200


class AnswerSheet:
    """A field has three columns. Any other label has one, with its phrases."""

    def __init__(self, wanted: Mapping[str, Field], other_labels: Sequence[str] = ()) -> None:
        self._fields, self._other_labels = wanted, other_labels
        self.header = [
            *OWN_KEYS,
            *(name + part for name in wanted for part in ("", *OWN_REMARKS)),
            *other_labels,
            *([OWN_DOUBTS] if wanted else []),
        ]

    def row(
        self,
        key: str | int,
        meta: Mapping[str, Any],
        answers: Mapping[str, Answer | Sequence[str]],
        phrases: Sequence[tuple[str, str]] = (),
    ) -> list[Cell]:
        """An answer is the model's, or else the values that are known. Each phrase comes with its label."""
        cells: list[Cell] = [str(key), str(meta.get("file", ""))]
        unsure = []
        for name, field in self._fields.items():
            answer = answers.get(name)
            if isinstance(answer, Answer):
                second = None if answer.sure else answer.second
                cells += [
                    _cell(field, _values(answer.first)),
                    Decimal(f"{answer.confidence:.3f}"),
                    ""
                    if second is None
                    else _cell(field, _values(second))
                    if _values(second)
                    else "not present",
                ]
            else:
                cells += [_cell(field, answer or ()), "not read yet" if answer is None else "known", ""]
            if answer is None or (isinstance(answer, Answer) and not answer.sure):
                unsure.append(name)
        for label in self._other_labels:
            own = dict.fromkeys(" ".join(phrase.split()) for phrase, its in phrases if its == label)
            cells.append(OWN_SEPARATOR.join(own))
        return [*cells, OWN_SEPARATOR.join(unsure)] if self._fields else cells


def of_project(
    site: Site,
    connection: Connection,
    project: Project,
    on_progress: Callable[[float | None, str], None] = lambda fraction, message: None,
) -> tuple[list[str], Iterator[list[Cell]]]:
    """The header and the rows: what is known, and elsewhere what the live model answered."""
    wanted = fields.load(connection, project.id)
    sheet = AnswerSheet(wanted)

    def rows() -> Iterator[list[Cell]]:
        every = documents.every(connection, labels.load(connection, project.id))
        done, count = 0, totals.of_project(connection, project.id).documents
        while some := list(islice(every, _DOCUMENTS_AT_ONCE)):
            on_progress(done / count, f"{done:,} of {counted(count, 'row')}")
            done += len(some)
            stored = reviewing.stored_answers(site, connection, project, [document.id for document in some])
            for document in some:
                truths = {name: truth_of(field, document) for name, field in wanted.items()}
                known = {
                    name: [each.shown for each in truth]
                    for name, truth in truths.items()
                    if truth is not None
                }
                yield sheet.row(document.key, document.meta, {**stored.get(document.id, {}), **known})

    return sheet.header, rows()


def _values(candidates: Iterable[Candidate]) -> list[str]:
    return [candidate.value for candidate in candidates if candidate.value is not None]


def _cell(field: Field, values: Sequence[str]) -> Cell:
    written = OWN_SEPARATOR.join(values)
    return Decimal(written) if field.type == "number" and _EXACT_IN_EXCEL.fullmatch(written) else written
