import json
from typing import Any

import click

from spanloop.cli import options
from spanloop.cli.figures import figures_table
from spanloop.cli.model_argument import is_model_folder, load_model
from spanloop.cli.terminal import progress
from spanloop.errors import InputError
from spanloop.evaluation import ENOUGH_SPANS, judge, scores
from spanloop.formats.native import agreed_spans
from spanloop.formats.reading import Reader, ReadOptions
from spanloop.site import open_site
from spanloop.spans import Example, Known
from spanloop.store import documents, labels, models, projects
from spanloop.wording import counted


@click.command("evaluate")
@click.argument("model_name", metavar="PROJECT|MODEL_DIR")
@click.argument("file", required=False, type=options.INPUT_FILE)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with figures from 0 to 1.")
@options.reading
def command(model_name: str, file: str | None, as_json: bool, **reading: Any) -> None:
    """Measure exact-span precision, recall and F1 on FILE, or else on the project's held-out documents."""
    model = load_model(model_name)
    from spanloop.model.inference import predict

    examples = _from_file(file, ReadOptions(**reading), model.labels) if file else _held_out(model_name)
    judged = []
    with progress("Measuring") as show:
        for example, prediction in zip(
            examples, predict(model, (each.text for each in examples)), strict=True
        ):
            judged.append(judge(example.known, prediction))
            show(len(judged) / len(examples), counted(len(judged), "document"))
    figures = scores(judged)
    if as_json:
        click.echo(json.dumps(figures, indent=2))
    else:
        click.echo(figures_table(figures, "document" if file else "held-out document"))
    if figures["spans"] < ENOUGH_SPANS:
        click.echo(f"Too few to tell: these figures rest on {counted(figures['spans'], 'span')}.", err=True)


def _from_file(file: str, reading: ReadOptions, model_labels: tuple[str, ...]) -> list[Example]:
    records = list(Reader(options.sources([file]), reading).strictly())
    reviewed = [
        (record.text, tuple(spans))
        for record in records
        if (spans := agreed_spans(record.reviews)) is not None
    ]
    if not reviewed:
        raise InputError(
            f'{file} has no reviewed records to measure on. Each needs "spans" that no model made.'
        )
    if len(reviewed) < len(records):
        click.echo(
            f"Left out {counted(len(records) - len(reviewed), 'record')} without reviewed spans.", err=True
        )
    covered = frozenset([*model_labels, *(span.label for _, spans in reviewed for span in spans)])
    return [Example(text, Known(spans, covered)) for text, spans in reviewed]


def _held_out(project_name: str) -> list[Example]:
    if is_model_folder(project_name):
        raise InputError("A model folder has no held-out documents. Give a FILE to measure on.")
    with open_site().database.read() as connection:
        project = projects.by_name(connection, project_name)
        if models.require_live(connection, project).data_epoch != project.data_epoch:
            raise InputError(
                "The live model was trained on documents that are now held-out. Train again first."
            )
        label_set = labels.load(connection, project.id)
        examples = [document.example for document in documents.labelled(connection, label_set, held_out=True)]
    if not examples:
        raise InputError(
            "No held-out document has been reviewed yet. Review some, or give a FILE to measure on."
        )
    return examples
