import json
from typing import Any

import click

from spanloop.cli import options
from spanloop.cli.examples import reviewed_examples
from spanloop.cli.figures import figures_table
from spanloop.cli.model_argument import is_model_folder, load_model
from spanloop.cli.terminal import progress
from spanloop.errors import InputError
from spanloop.evaluation import ENOUGH_SPANS, attribute_scores, judge, scores
from spanloop.formats.reading import ReadOptions
from spanloop.site import open_site
from spanloop.spans import Example
from spanloop.store import documents, labels, models, projects
from spanloop.wording import counted


@click.command("evaluate")
@click.argument("model_name", metavar="PROJECT|MODEL_DIR")
@click.argument("file", required=False, type=options.INPUT_FILE)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with figures from 0 to 1.")
@options.reading
def command(model_name: str, file: str | None, as_json: bool, **reading: Any) -> None:
    """Measure exact-span precision, recall and F1 on FILE, or else on the project's held-out documents.

    A span attribute is measured on the true spans.
    """
    model = load_model(model_name)
    from spanloop.model.inference import attributes_of, predict

    examples = (
        reviewed_examples(file, ReadOptions(**reading), model.labels, model.attributes)
        if file
        else _held_out(model_name)
    )
    judged = []
    with progress("Measuring") as show:
        for example, prediction in zip(
            examples, predict(model, (each.text for each in examples)), strict=True
        ):
            judged.append(judge(example.known, prediction))
            show(len(judged) / len(examples), counted(len(judged), "document"))
        figures = scores(judged)
        if model.attributes:
            show(None, "attributes")
            figures["attributes"] = attribute_scores(examples, attributes_of(model, examples))
    if as_json:
        click.echo(json.dumps(figures, indent=2))
    else:
        click.echo(figures_table(figures, "document" if file else "held-out document"))
    if figures["spans"] < ENOUGH_SPANS:
        click.echo(f"Too few to tell: these figures rest on {counted(figures['spans'], 'span')}.", err=True)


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
