"""The field report in the terminal."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from spanloop.cli.model_argument import is_model_folder
from spanloop.fields.answering import LEAST_PROBABILITY, Answerer
from spanloop.fields.cases import Case, as_case, stored_cases
from spanloop.fields.live import answerer_of
from spanloop.fields.measuring import Measurer
from spanloop.fields.report import ENOUGH_ANSWERS, FieldReport, report, said
from spanloop.fields.scoring import Figures
from spanloop.formats.json_values import find_key
from spanloop.formats.native import agreed_spans
from spanloop.formats.records import Record
from spanloop.site import open_site
from spanloop.sources.stored_rules import stored_rules
from spanloop.spans import Known
from spanloop.store import labels, projects
from spanloop.text import fingerprint
from spanloop.wording import counted

if TYPE_CHECKING:
    from spanloop.model.boundary import BoundaryModel

_COLUMNS = {
    "exact": "exact",
    "flexible": "flexible",
    "in_two": "in two",
    "in_shown": "shown",
    "alone": "alone",
    "alone_exact": "alone right",
    "f1": "F1",
}
_ERRORS_LISTED = 10


def measure_fields(
    model_name: str,
    model: "BoundaryModel",
    records: Sequence[Record] | None,
    missing_absent: bool,
    show: Callable[[float, str], None],
) -> FieldReport | None:
    """On the records, or else on the project's held-out documents. None if there is nothing to measure."""
    from spanloop.model.inference import predict

    cases: list[Case] = []
    rules: dict[str, list[dict[str, Any]]] = {}
    if is_model_folder(model_name):
        answerer = Answerer.load(Path(model_name), model.labels)
    else:
        site = open_site()
        with site.database.read() as connection:
            project = projects.by_name(connection, model_name)
            label_set = labels.load(connection, project.id)
            answerer, rules = answerer_of(site, connection, project), stored_rules(connection, label_set)
            if answerer and records is None:
                cases += stored_cases(
                    connection, label_set, answerer.fields, held_out=True, most=None
                ).values()
    if not answerer:
        return None
    cases = [case for case in cases + _cases_in(records or (), answerer, missing_absent) if case.truths]
    fair = [case for case in cases if fingerprint(case.text) not in answerer.chosen_on]
    if len(fair) < len(cases):
        click.echo(
            f"Left out {counted(len(cases) - len(fair), 'document')} that chose the thresholds.", err=True
        )
    measurer, measured = Measurer(answerer.fields, rules), []
    for case, prediction in zip(
        fair, predict(model, (case.text for case in fair), every_above=LEAST_PROBABILITY), strict=True
    ):
        measured.append(measurer.measure(case, answerer.answer(case.text, prediction)))
        show(len(measured) / len(fair), counted(len(measured), "document"))
    return report(answerer, measured) if measured else None


def _cases_in(records: Sequence[Record], answerer: Answerer, missing_absent: bool) -> list[Case]:
    reviewed = [agreed_spans(record.reviews) for record in records]
    marked = frozenset(span.label for spans in reviewed for span in spans or ())
    absences = dict.fromkeys(answerer.fields if missing_absent else ())
    return [
        as_case(
            answerer.fields.values(),
            record.id,
            record.text,
            record.meta,
            None
            if record.fields is None
            else absences
            | {find_key(answerer.fields, name) or name: value for name, value in record.fields.items()},
            Known() if spans is None else Known(tuple(spans), marked),
        )
        for record, spans in zip(records, reviewed, strict=True)
    ]


def field_table(figures: FieldReport, noun: str) -> str:
    rows = {name: own.all for name, own in figures.fields.items()}
    totals = {"all fields": figures.all, "all fields, where the value is in the text": figures.found}
    lines = [
        f"Fields, on {counted(figures.documents, noun)}:",
        "  ".join(f"{title:>6}" for title in _COLUMNS.values()) + "  answers  field",
        *(_row(name, row) for name, row in [*rows.items(), *totals.items()]),
        f"Answers are given alone where {100 * figures.accuracy_wanted:g}% of them should be right; "
        "else the best two are shown.",
    ]
    for name, own in figures.fields.items():
        if own.threshold is None:
            lines.append(
                f"{name} is never given alone: {counted(own.chosen_on, 'unseen document')} "
                "did not show that accuracy."
            )
        if own.rules_exact is not None:
            lines.append(f"{name} by rules alone: {100 * own.rules_exact:.1f} exact.")
    if figures.all["answers"] < ENOUGH_ANSWERS:
        lines.append(f"Too few to tell: these figures rest on {counted(figures.all['answers'], 'answer')}.")
    return "\n".join(lines)


def field_details(figures: FieldReport) -> str:
    lines = []
    for title, slices in (("length in characters", figures.by_length), *figures.by_meta.items()):
        lines += ["", f" exact  documents  by {title}"]
        lines += [f"{_percent(each.exact):>6}{each.documents:11,}  {each.name}" for each in slices]
    if errors := figures.errors[:_ERRORS_LISTED]:
        lines += ["", f"The {len(errors)} most confident of {counted(figures.error_count, 'error')}:"]
        lines += [
            f"{each.id}, {each.field}: {said(each.first)} ({each.confidence:.0%}), "
            f"but it is {said(each.expected)}"
            f"{'' if each.found else ', which is not in the text'}"
            for each in errors
        ]
    return "\n".join(lines)


def _row(name: str, row: Figures) -> str:
    shares: dict[str, Any] = dict(row)
    cells = (_percent(shares[key]).rjust(max(6, len(title))) for key, title in _COLUMNS.items())
    return f"{'  '.join(cells)}{row['answers']:9,}  {name}"


def _percent(share: float | None) -> str:
    return "–" if share is None else f"{100 * share:.1f}"
