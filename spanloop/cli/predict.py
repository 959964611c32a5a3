from itertools import tee
from typing import Any

import click

from spanloop.cli import options
from spanloop.cli.model_argument import load_model
from spanloop.cli.terminal import progress
from spanloop.formats import jsonl
from spanloop.formats.reading import Reader, ReadOptions
from spanloop.wording import counted


@click.command("predict")
@click.argument("model_name", metavar="PROJECT|MODEL_DIR")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=options.INPUT_FILE)
@options.reading
@options.output
def command(model_name: str, files: list[str], output: str, **reading: Any) -> None:
    """Write each document of the files as JSON Lines, with the model's spans and their confidence."""
    reader = Reader(options.sources(files), ReadOptions(**reading))
    model = load_model(model_name)
    from spanloop.pipeline import Model

    records, ahead = tee(reader.strictly())
    predictions = Model(model).stream(record.text for record in ahead)
    with options.writing(output) as file, progress("Predicting") as show:
        for count, (record, spans) in enumerate(zip(records, predictions, strict=True), 1):
            file.write(
                jsonl.encode(
                    {
                        "id": record.id,
                        "text": record.text,
                        "spans": spans,
                        "meta": record.meta,
                        "source": "model",
                    }
                )
            )
            show(reader.progress, counted(count, "document"))
