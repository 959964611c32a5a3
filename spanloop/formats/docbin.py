"""spaCy's DocBin (.spacy). It is one compressed block of msgpack, so it can't be streamed."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import srsly
from spacy.tokens import Doc, DocBin
from spacy.tokens import Span as TokenSpan
from spacy.vocab import Vocab

from spanloop import limits
from spanloop.errors import InputError
from spanloop.formats import losses
from spanloop.formats.documents import document, document_object, own_author
from spanloop.formats.input_file import InputFile
from spanloop.formats.json_values import as_cell, parse
from spanloop.formats.marks import Mark, fitted
from spanloop.formats.records import Entry, Item, Record, Verdict, attempt
from spanloop.formats.streams import CHUNK_BYTES, damage_reported
from spanloop.formats.tagging import Token, token_range, tokenise
from spanloop.spans import Span

_KIND = "spaCy file"
_SPAN_GROUP = "sc"
"""Where spaCy's span categoriser looks."""
_OWN_KEY = "spanloop"
"""In `Doc.user_data`: the id, meta, fields and annotator, as JSON."""


def read(file: InputFile) -> Iterator[Item]:
    with damage_reported(_KIND), _codecs_looked_up_once():
        docs = DocBin().from_bytes(_within_limits(file)).get_docs(Vocab())
        for number, doc in enumerate(docs, 1):
            yield attempt(f"{file.name}, document {number}", _record, doc, file)


def write(entries: Iterable[Entry], labels: Sequence[str], notes: Counter[str]) -> Iterator[bytes]:
    vocab = Vocab()
    docs = DocBin(attrs=["ENT_IOB", "ENT_TYPE"], store_user_data=True)
    with _codecs_looked_up_once():
        for entry in entries:
            docs.add(_doc(entry, vocab, notes))
    yield docs.to_bytes()


@contextmanager
def _codecs_looked_up_once() -> Iterator[None]:
    """srsly searches every installed plug-in at each msgpack call, and spaCy makes three for a document."""
    registries = srsly.msgpack_encoders, srsly.msgpack_decoders
    for registry in registries:
        registry.get_all = cache(registry.get_all)
    try:
        yield
    finally:
        for registry in registries:
            vars(registry).pop("get_all", None)


def _within_limits(file: InputFile) -> bytes:
    """spaCy would unpack it whole without asking how large it is."""
    unpacker, chunks, size = zlib.decompressobj(), [], 0
    while chunk := file.stream.read(CHUNK_BYTES):
        chunks.append(chunk)
        unpacked = len(unpacker.decompress(chunk))
        file.expansion.add(unpacked)
        size += max(unpacked, len(chunk))
        if size > limits.DOCBIN_BYTES:
            raise InputError(
                f"a DocBin is read whole, and this unpacks to over {limits.DOCBIN_BYTES / 2**20:,.0f} MB. "
                "Save it as several files."
            )
    return b"".join(chunks)


def _record(place: str, doc: Doc, file: InputFile) -> Record:
    own = doc.user_data.pop(_OWN_KEY, None)
    given: dict[str, Any] = dict(parse(own, "Export the file again.")) if isinstance(own, str) else {}
    author = own_author(given)
    if doc.cats:
        given["cats"] = {str(name): float(score) for name, score in doc.cats.items()}
    record = document(place, given | {"text": doc.text}, file)
    file.detected.columns, file.detected.text_column, file.detected.id_column = (), None, None
    if doc.user_data:
        record.notes.append("Documents whose spaCy user data is not kept")
    others = sum(len(group) for key, group in doc.spans.items() if key != _SPAN_GROUP)
    record.notes += [f'Spans in groups other than "{_SPAN_GROUP}", which are not read'] * others

    found = {
        (span.start_char, span.end_char, span.label_): span.kb_id_
        for span in (*doc.spans.get(_SPAN_GROUP, ()), *doc.ents)
    }
    marks = [Mark(*span, attributes={"concept": link} if link else None) for span, link in found.items()]
    tagged = doc.has_annotation("ENT_IOB")
    if doc.has_annotation("ENT_IOB", require_complete=True) or (_SPAN_GROUP in doc.spans and not tagged):
        record.reviews = [Verdict(fitted(record, marks))]
    elif tagged:
        record.reviews = [Verdict(fitted(record, marks), covered=None)] if marks else []
        record.notes.append("Documents with tokens marked as missing, taken as known only in part")
    for verdict in record.reviews:
        verdict.author = author
    return record


def _doc(entry: Entry, vocab: Vocab, notes: Counter[str]) -> Doc:
    text = entry.text
    tokens, spaces = _with_whitespace(text, tokenise(text, entry.spans or ()))
    doc = Doc(vocab, words=[text[start:end] for start, end in tokens], spaces=spaces)
    about = document_object(entry) | ({"annotator": entry.annotator} if entry.annotator else {})
    del about["text"]
    doc.user_data[_OWN_KEY] = as_cell(about)

    def on_tokens(spans: Iterable[Span]) -> list[TokenSpan]:
        return [TokenSpan(doc, *token_range(tokens, span), span.label) for span in spans]

    if entry.spans is not None:  # otherwise every token stays "missing", which training passes over
        note = f'Spans that overlap another, so only in doc.spans["{_SPAN_GROUP}"]'
        doc.set_ents(on_tokens(losses.without_overlaps(entry.spans, notes, note)))
        doc.spans[_SPAN_GROUP] = on_tokens(entry.spans)
        losses.count_attributes(entry, notes)
    return doc


def _with_whitespace(text: str, words: Iterable[Token]) -> tuple[list[Token], list[bool]]:
    """A spaCy token may have one space after it. Any other whitespace is a token of its own."""
    tokens: list[Token] = []
    spaces: list[bool] = []
    at = 0
    for start, end in words:
        if start > at:
            tokens.append((at, start))
            spaces.append(False)
        tokens.append((start, end))
        spaces.append(text[end : end + 1] == " ")
        at = end + spaces[-1]
    if at < len(text):
        tokens.append((at, len(text)))
        spaces.append(False)
    return tokens, spaces
