"""A model's answers beside the truth, document by document."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection

from spanloop.evaluation import Outcomes
from spanloop.fields.answering import Answerer
from spanloop.fields.answers import Answer
from spanloop.fields.cases import Case
from spanloop.fields.finding import Finder
from spanloop.fields.scoring import Outcome, judge
from spanloop.fields.values import Field
from spanloop.fields.voting import unweighed
from spanloop.sources.field_rules import rule_answer, rule_reader
from spanloop.store import field_answers
from spanloop.store.labels import LabelSet


class Result(NamedTuple):
    outcome: Outcome
    expected: list[str]
    """This and the next two are empty for "not present"."""
    first: list[str]
    second: list[str] | None
    rules_exact: bool | None
    """Whether the project's rules alone were right, if the field has any."""


class Measured(NamedTuple):
    key: str | int
    characters: int
    meta: Mapping[str, Any]
    results: dict[str, Result]
    document: int | None = None


class Measurer:
    def __init__(self, fields: Mapping[str, Field], rules: Mapping[str, list[dict[str, Any]]]) -> None:
        self._fields = fields
        self._readers = {
            name: rule_reader(rules[name], field) for name, field in fields.items() if rules.get(name)
        }

    def measure(self, case: Case, answers: Mapping[str, Answer], document: int | None = None) -> Measured:
        """A field with no answer counts as answered "not present"."""
        finder, results = Finder(case.text), {}
        for name, truth in case.truths.items():
            field = self._fields[name]
            answer = answers.get(name) or unweighed(field, case.text, ())
            by_rules = rule_answer(self._readers[name], field, case.text) if name in self._readers else None
            results[name] = Result(
                judge(field, answer, truth, finder),
                [value.shown for value in truth],
                [each.value for each in answer.first if each.value],
                None if answer.second is None else [each.value for each in answer.second if each.value],
                judge(field, by_rules, truth, finder).exact if by_rules else None,
            )
        return Measured(case.key, len(case.text), case.meta, results, document)


def as_outcomes(measured: Sequence[Measured]) -> list[Outcomes]:
    """Values counted as spans are, so that two models can be compared in the same way."""
    counted = []
    for each in measured:
        outcomes = Outcomes()
        for name, (outcome, *_) in each.results.items():
            outcomes[name, "right"], outcomes[name, "spurious"] = outcome.right, outcome.spurious
            outcomes[name, "missed"] = outcome.missed
        counted.append(outcomes)
    return counted


def record(connection: Connection, label_set: LabelSet, model: int, measured: Sequence[Measured]) -> None:
    rows = {
        each.document: (
            each.characters,
            [(label_set.ids[name], *result) for name, result in each.results.items()],
        )
        for each in measured
        if each.document
    }
    field_answers.save_results(connection, label_set.project_id, model, rows)


def recorded(connection: Connection, label_set: LabelSet, model: int, answerer: Answerer) -> list[Measured]:
    """Under the present names and thresholds."""
    measured = []
    for row in field_answers.results(connection, label_set.project_id, model):
        results = {}
        for label_id, counts, *rest in row.results:
            name, outcome = label_set.own_names[label_id], Outcome(*counts)
            if name in answerer.fields:
                results[name] = Result(
                    outcome._replace(sure=answerer.is_sure(name, outcome.confidence)), *rest
                )
        measured.append(Measured(row.user_key, row.characters, row.meta or {}, results, row.document_id))
    return measured
