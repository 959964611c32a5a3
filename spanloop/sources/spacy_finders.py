"""A spaCy pipeline's entities, and pattern files, as sources. Only a worker imports this."""

import os
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import regex
import spacy
from spacy.language import Language
from spacy.matcher import Matcher, PhraseMatcher
from spacy.tokens import Doc, Token
from spacy.tokens import Span as TokenSpan

from spanloop.errors import InputError, ModelError
from spanloop.model.windows import cut_windows
from spanloop.sources import expressions
from spanloop.sources.definitions import Pattern
from spanloop.spans import Span, fit_to_text

_WINDOW_CHARACTERS = 10_000  # spaCy needs a gigabyte for 100,000
_BATCH_WINDOWS = 16
# Nothing can interrupt spaCy's matcher, and each open-ended token multiplies its work by the text's length.
_STEP_TOKENS, _LONGEST_MATCH_TOKENS = 32, 32
_MOST_OPEN_ENDED, _MOST_OPTIONAL = 3, 10
_LONGEST_TESTED_TOKEN = 1000
_TOKEN_TEXTS = {"TEXT": "text", "ORTH": "text", "ENT_TYPE": "ent_type_", "ENT_ID": "ent_id_"}


def load_pipeline(name: str) -> Language:
    # Given any other name, spaCy would import the package of that name and call its `load`.
    if not (name.startswith("blank:") or name in spacy.util.get_installed_models() or _is_folder(name)):
        raise ModelError(
            f"There is no folder {name}, and no spaCy pipeline of that name is installed. Get it with "
            f"`python -m spacy download {name}`, or from conda-forge with `conda install spacy-model-{name}`."
        )
    try:
        with warnings.catch_warnings(action="ignore"):
            return spacy.load(Path(name) if _is_folder(name) else name)
    except Exception as error:
        raise ModelError(f"The spaCy pipeline {name} can't be loaded: {_cause(error)}") from error


def _is_folder(name: str) -> bool:
    return os.path.isdir(name)  # noqa: PTH112 (unlike Path, it takes any string)


def _cause(error: Exception) -> str:
    return " ".join(str(error).split())[:300]


class PipelineFinder:
    def __init__(self, name: str) -> None:
        self._nlp = nlp = load_pipeline(name)
        marking = [
            part
            for title, part in nlp.pipeline
            if {"doc.ents", "doc.spans"} & {*nlp.get_pipe_meta(title).assigns}
        ]
        self.labels = sorted({label for part in marking for label in getattr(part, "labels", ())})
        self._span_keys = [key for part in marking if (key := getattr(part, "key", None))]
        if not self.labels:
            raise ModelError(f"The spaCy pipeline {name} finds no entities. Choose one with `ner`.")

    def find(self, texts: Sequence[str]) -> Iterator[list[Span]]:
        return _in_windows(self._nlp, texts, self._entities)

    def _entities(self, doc: Doc) -> list[TokenSpan]:
        return [*doc.ents, *(span for key in self._span_keys for span in doc.spans.get(key, ()))]


class PatternFinder:
    def __init__(self, patterns: Sequence[Pattern], pipeline: str) -> None:
        self._nlp = nlp = load_pipeline(pipeline)
        self.labels = sorted({pattern.label for pattern in patterns})
        # The token matcher tries every pattern at every token, so plain phrases are kept from it.
        self._phrases = {name: PhraseMatcher(nlp.vocab, attr=name) for name in ("ORTH", "LOWER")}
        self._tokens = Matcher(nlp.vocab, validate=True)
        phrases: dict[tuple[str, str], list[Doc]] = defaultdict(list)
        for number, each in enumerate(patterns, 1):
            if isinstance(each.pattern, str):
                phrases["ORTH", each.label].append(nlp.make_doc(each.pattern))
            elif plain := _plain_words(each.pattern):
                phrases[plain[0], each.label].append(Doc(nlp.vocab, words=plain[1]))
            else:
                try:
                    self._tokens.add(each.label, [self._guarded(each.pattern)])
                except (ValueError, KeyError, TypeError, AttributeError, InputError) as error:
                    raise InputError(
                        f"Pattern {number} ({each.label}) can't be used: {_cause(error)}"
                    ) from None
        for (attribute, label), docs in phrases.items():
            self._phrases[attribute].add(label, docs)

    def find(self, texts: Sequence[str]) -> Iterator[list[Span]]:
        return _in_windows(self._nlp, texts, self._matches)

    def _matches(self, doc: Doc) -> list[TokenSpan]:
        found = [span for each in self._phrases.values() if len(each) for span in each(doc, as_spans=True)]
        started = time.process_time()
        with expressions.overrun_reported(doc.text):
            limit = expressions.time_limit(doc.text)
            for start in range(0, len(doc) if len(self._tokens) else 0, _STEP_TOKENS):
                try:
                    matches = self._tokens(doc[start : start + _STEP_TOKENS + _LONGEST_MATCH_TOKENS])
                except ValueError as error:
                    raise InputError(
                        "The patterns need more than this pipeline gives. Name one that tags, such as "
                        f"en_core_web_sm. {_cause(error)}"
                    ) from None
                found += [
                    TokenSpan(doc, start + first, start + after, label)
                    for label, first, after in set(matches)
                    if first < _STEP_TOKENS
                ]
                if time.process_time() - started > limit:
                    raise TimeoutError
        return spacy.util.filter_spans(sorted(found, key=lambda span: span.label_))

    def _guarded(self, pattern: list[dict[str, Any]]) -> list[dict[str, Any]]:
        tokens = [{key.upper(): value for key, value in token.items()} for token in pattern]
        operators = [str(token.get("OP", "!")) for token in tokens]
        counts = [int(number) for each in operators for number in regex.findall(r"\d{1,9}", each)]
        if (
            sum(each not in "!?" for each in operators) > _MOST_OPEN_ENDED
            or operators.count("?") > _MOST_OPTIONAL
            or max(counts, default=0) > _LONGEST_MATCH_TOKENS
        ):
            raise InputError(
                f"it may have {_MOST_OPEN_ENDED} repeated and {_MOST_OPTIONAL} optional tokens, "
                f"and counts up to {_LONGEST_MATCH_TOKENS}."
            )
        return [_with_timed_expressions(token) for token in tokens]


def _plain_words(pattern: list[dict[str, Any]]) -> tuple[str, list[str]] | None:
    """The attribute and the words, if the pattern only spells a phrase."""
    tests = [
        (key.upper().replace("TEXT", "ORTH"), value) for token in pattern for key, value in token.items()
    ]
    attribute = tests[0][0] if tests else ""
    is_plain = (
        all(len(token) == 1 for token in pattern)
        and attribute in ("ORTH", "LOWER")
        and all(key == attribute and isinstance(value, str) and value for key, value in tests)
    )
    return (attribute, [value for _, value in tests]) if is_plain else None


def _with_timed_expressions(token: dict[str, Any]) -> dict[str, Any]:
    """spaCy runs REGEX with no time limit, so each becomes a custom attribute that has one."""
    if "_" in token:
        raise InputError("custom attributes (`_`) need code, which a pattern file can't bring.")
    timed: dict[str, Any] = {}
    for attribute, test in token.items():
        if isinstance(test, dict):
            test = {key.upper(): value for key, value in test.items()}
            if (wanted := test.pop("REGEX", None)) is not None:
                for operator, listed in (wanted if isinstance(wanted, dict) else {"IN": [wanted]}).items():
                    name = f"spanloop {attribute} {listed!r}"
                    getter = partial(_any_found, attribute, [expressions.compiled(each) for each in listed])
                    Token.set_extension(name, getter=getter, force=True)
                    timed.setdefault("_", {})[name] = operator.upper() != "NOT_IN"
                if not test:
                    continue
        timed[attribute] = test
    if "_" in timed and (unknown := [name for name in token.keys() - timed.keys() if not _text_name(name)]):
        raise InputError(f"{unknown[0]} is no text, so REGEX can't test it.")
    return timed


def _text_name(attribute: str) -> str | None:
    name = _TOKEN_TEXTS.get(attribute, f"{attribute.lower()}_")
    return name if hasattr(Token, name) else None


def _any_found(attribute: str, patterns: list[regex.Pattern[str]], token: Token) -> bool:
    text = getattr(token, str(_text_name(attribute)))[:_LONGEST_TESTED_TOKEN]
    return any(pattern.search(text, timeout=expressions.time_limit(text)) for pattern in patterns)


def _in_windows(
    nlp: Language, texts: Sequence[str], marked: Callable[[Doc], Iterable[TokenSpan]]
) -> Iterator[list[Span]]:
    windows = (
        (text[window.start : window.end], (index, window))
        for index, text in enumerate(texts)
        for window in cut_windows(0, len(text), _WINDOW_CHARACTERS)
    )
    read = nlp.pipe(windows, as_tuples=True, batch_size=_BATCH_WINDOWS)
    for index, parts in groupby(read, key=lambda part: part[1][0]):
        spans = {
            Span(window.start + span.start_char, window.start + span.end_char, span.label_)
            for doc, (_, window) in parts
            for span in marked(doc)
            if window.keep_start <= window.start + span.start_char < window.keep_end and span.text.strip()
        }
        yield sorted({fit_to_text(span, texts[index]) for span in spans})
