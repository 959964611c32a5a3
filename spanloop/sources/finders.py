"""Any kind of source, loaded and ready to read. It may need spaCy or torch, so only a worker loads one."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from spanloop.fields.values import Field
from spanloop.sources import rules
from spanloop.sources.definitions import RULE_LABEL, Definition, Patterns, Rule, Teacher
from spanloop.spans import Span


class Finder(Protocol):
    labels: list[str]
    """Its own."""

    def find(self, texts: Sequence[str]) -> Iterator[list[Span]]:
        """The spans of each text in turn, worked out only as they are asked for."""


class _RuleFinder:
    def __init__(self, rule: Rule, field: Field | None) -> None:
        self.labels = [RULE_LABEL]
        self._places = rules.matcher(rule, field)

    def find(self, texts: Sequence[str]) -> Iterator[list[Span]]:
        return ([Span(*place, RULE_LABEL) for place in self._places(text)] for text in texts)


def load(definition: Definition, field: Field | None = None) -> Finder:
    match definition:
        case Teacher(kind="huggingface"):
            from spanloop.model.hardware import limit_threads
            from spanloop.model.token_classifier import TokenClassifier

            limit_threads(spare_cores=1)
            return TokenClassifier(definition.model)
        case Teacher():
            from spanloop.sources.spacy_finders import PipelineFinder

            return PipelineFinder(definition.model)
        case Patterns():
            from spanloop.sources.spacy_finders import PatternFinder

            return PatternFinder(definition.patterns, definition.pipeline)
    return _RuleFinder(definition, field)
