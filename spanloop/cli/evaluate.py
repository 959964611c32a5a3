import json
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from spanloop.cli import options
from spanloop.cli.examples import examples_in
from spanloop.cli.field_figures import field_details, field_table, measure_fields
from spanloop.cli.figures import figures_table
from spanloop.cli.model_argument import is_model_folder, load_model
from spanloop.cli.terminal import progress, show_log
from spanloop.errors import InputError
from spanloop.evaluation import ENOUGH_SPANS, attribute_scores, judge, scores
from spanloop.fields.scoring import reviews_know
from spanloop.formats.reading import Reader, ReadOptions
from spanloop.site import open_site
from spanloop.spans import Example
from spanloop.store import documents, fields, labels, models, projects
from spanloop.wording import counted

if TYPE_CHECKING:
    from spanloop.model.boundary import BoundaryModel


@click.command("evaluate")
@click.argument("model_name", metavar="PROJECT|MODEL_DIR")
@click.argument("file", required=False, type=options.INPUT_FILE)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with figures from 0 to 1.")
@options.reading
@options.known_values
def command(
    model_name: str, file: str | None, as_json: bool, sheets: tuple[str, ...], **reading: Any
) -> None:
    """Measure exact-span precision, recall and F1 on FILE, or else on the project's held-out documents.

    A span attribute is measured on the true spans, and fields against their known values.
    """
    if sheets and not file:
        raise InputError("--values gives the known values of FILE. Name the documents to measure on.")
    show_log()
    model = load_model(model_name)
    records = (
        Reader(options.sources([file], sheets), ReadOptions(**reading)).with_known_values() if file else None
    )
    examples = [] if file else _held_out(model_name)
    with progress("Measuring fields") as show:
        answers = measure_fields(model_name, model, records, reading["missing_absent"], show)
    if file and (not answers or any(record.reviews for record in records or ())):
        # A file that gives a field by value alone does not say that it has no spans.
        names = [name for name in model.labels if not answers or name not in answers.fields]
        examples = examples_in(records or (), file, names, model.attributes)
    if not (examples or answers):
        raise InputError(
            "No held-out document has been reviewed yet. Review some, or give a FILE to measure on."
        )
    figures = _measure_spans(model, examples)
    if as_json:
        click.echo(json.dumps(figures | ({"fields": answers.as_dict()} if answers else {}), indent=2))
    else:
        noun = "document" if file else "held-out document"
        if examples:
            click.echo(figures_table(figures, noun))
        if answers:
            click.echo(f"{field_table(answers, noun)}\n{field_details(answers)}")
    if examples and figures["spans"] < ENOUGH_SPANS:
        click.echo(f"Too few to tell: these figures rest on {counted(figures['spans'], 'span')}.", err=True)


def _measure_spans(model: "BoundaryModel", examples: list[Example]) -> dict[str, Any]:
    from spanloop.model.inference import attributes_of, predict

    judged = []
    with progress("Measuring") as show:
        for example, prediction in zip(
            examples, predict(model, (each.text for each in examples)), strict=True
        ):
            judged.append(judge(example.known, prediction))
            show(len(judged) / len(examples), counted(len(judged), "document"))
        if not model.attributes:
            return scores(judged)
        show(None, "attributes")
        return scores(judged) | {"attributes": attribute_scores(examples, attributes_of(model, examples))}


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
        declared = fields.load(connection, project.id).values()
        return [
            replace(document.example, known=reviews_know(declared, document))
            for document in documents.labelled(connection, label_set, held_out=True)
        ]
