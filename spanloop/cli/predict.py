from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import tee
from typing import TYPE_CHECKING, Any

import click

from spanloop.answer_sheet import AnswerSheet
from spanloop.cli import options
from spanloop.cli.model_argument import load_with_answerer
from spanloop.cli.terminal import progress, show_log
from spanloop.formats import jsonl, sheets
from spanloop.formats.reading import Reader, ReadOptions
from spanloop.formats.records import Record
from spanloop.wording import counted

if TYPE_CHECKING:
    from spanloop.pipeline import Findings


@click.command("predict")
@click.argument("model_name", metavar="PROJECT|MODEL_DIR")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=options.INPUT_FILE)
@click.option(
    "--sheet",
    type=click.Path(dir_okay=False, allow_dash=True),
    help="Write a .csv or .xlsx with one row a document. JSON Lines then goes only where -o says.",
)
@options.reading
@options.output
def command(model_name: str, files: list[str], output: str, sheet: str | None, **reading: Any) -> None:
    """Write each document of the files as JSON Lines, with the model's spans, fields and confidence."""
    show_log()
    kind = sheets.kind_of(sheet) if sheet else None
    if sheet == output != "-":
        raise click.UsageError("--sheet and -o name the same file.")
    reader = Reader(options.sources(files), ReadOptions(**reading))
    loaded = load_with_answerer(model_name)
    from spanloop.pipeline import Model

    model = Model(*loaded)
    table = AnswerSheet(model.fields, [label for label in model.labels if label not in model.fields])

    with ExitStack() as stack:
        lines = stack.enter_context(options.writing(output)) if not sheet or output != "-" else None
        reader.on_progress = show = stack.enter_context(progress("Predicting"))

        def predicted() -> Iterator[tuple[Record, "Findings"]]:
            # The model reads ahead, and the files themselves need not wait in memory for it.
            records, ahead = tee(
                replace(record, pdf=None) if record.pdf else record for record in reader.strictly()
            )
            pairs = zip(records, model.read(record.text for record in ahead), strict=True)
            for count, (record, findings) in enumerate(pairs, 1):
                if lines:
                    found = findings.as_json() if model.fields else {"spans": findings.spans}
                    stamped = {
                        "id": record.id,
                        "text": record.text,
                        **found,
                        "meta": record.meta,
                        "source": "model",
                    }
                    lines.write(jsonl.encode(stamped))
                show(reader.progress, counted(count, "document"))
                yield record, findings

        if not (sheet and kind):
            deque(predicted(), maxlen=0)
            return
        rows = (
            table.row(
                record.id,
                record.meta,
                findings.answers,
                [(record.text[span["start"] : span["end"]], span["label"]) for span in findings.spans],
            )
            for record, findings in predicted()
        )
        sheets.save(stack.enter_context(options.writing(sheet)), kind, table.header, rows)
