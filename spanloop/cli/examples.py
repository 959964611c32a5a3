"""A file of reviewed records, as examples to measure on."""

from collections.abc import Iterable, Sequence
from types import MappingProxyType

import click

from spanloop.attributes import Attributes, known_values
from spanloop.cli import options
from spanloop.errors import InputError
from spanloop.formats.native import agreed_spans
from spanloop.formats.reading import Reader, ReadOptions
from spanloop.formats.records import Record
from spanloop.spans import Example, Known
from spanloop.wording import counted


def reviewed_examples(
    file: str, reading: ReadOptions, labels: Iterable[str] = (), attributes: Attributes = MappingProxyType({})
) -> list[Example]:
    return examples_in(list(Reader(options.sources([file]), reading).strictly()), file, labels, attributes)


def examples_in(
    records: Sequence[Record], file: str, labels: Iterable[str], attributes: Attributes
) -> list[Example]:
    """The file counts as read for its own labels, and for these."""
    reviewed = [
        (record.text, spans) for record in records if (spans := agreed_spans(record.reviews)) is not None
    ]
    if not reviewed:
        raise InputError(
            f'{file} has no reviewed records to measure on. Each needs "spans" that no model made.'
        )
    if len(reviewed) < len(records):
        click.echo(
            f"Left out {counted(len(records) - len(reviewed), 'record')} without reviewed spans.", err=True
        )
    covered = frozenset([*labels, *(span.label for _, spans in reviewed for span in spans)])
    examples = [
        Example(text, Known(tuple(spans), covered), attributes=known_values(spans, attributes))
        for text, spans in reviewed
    ]
    for name, values in attributes.items():
        lacking = sum(
            name not in each.attributes.get(span, ()) for each in examples for span in each.known.spans
        )
        if lacking:
            left_out = counted(lacking, "span")
            click.echo(
                f"Left out of {name}: {left_out} with none of its values ({', '.join(values)}).", err=True
            )
    return examples
