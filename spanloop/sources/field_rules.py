"""Rules alone as the answer to a field: the baseline that a model has to beat, and its second opinion."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter

from spanloop.errors import InputError
from spanloop.fields.answers import Answer
from spanloop.fields.values import Field
from spanloop.fields.voting import unweighed
from spanloop.sources.definitions import Rule
from spanloop.sources.rules import Place, matcher
from spanloop.spans import Suggestion

RuleReader = Callable[[str], list[Place]]

_RULES: TypeAdapter[list[Rule]] = TypeAdapter(list[Rule])


def rule_reader(rules: Sequence[dict[str, Any]], field: Field) -> RuleReader:
    """A place that several rules mark comes once for each."""
    matchers = [matcher(rule, field) for rule in _RULES.validate_python(rules)]

    def read(text: str) -> list[Place]:
        places: list[Place] = []
        for each in matchers:
            with suppress(InputError):  # past its time limit, a rule has no opinion
                places += each(text)
        return sorted(places)

    return read


def rule_answer(reader: RuleReader, field: Field, text: str) -> Answer:
    return unweighed(field, text, [Suggestion(*place, field.name, None, "rule") for place in reader(text)])
