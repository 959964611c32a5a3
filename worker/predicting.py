"""The prediction job, on the lane that never waits behind a training."""

from typing import Any

from spanloop import limits, trained
from spanloop.errors import InputError
from spanloop.fields.live import answerer_of
from spanloop.formats.records import Problem, Record
from spanloop.importing.options import ImportRequest
from spanloop.model.hardware import limit_threads
from spanloop.pdfs.pages import Extent, described, placed_words
from spanloop.pipeline import Model
from spanloop.store import projects
from spanloop.uploads import reader_of

from .run import Run


def perform(run: Run) -> None:
    limit_threads(spare_cores=1)
    parameters = run.job.parameters
    number, model = _live_model(run)
    try:
        result = _of_texts(model, parameters["texts"]) if "texts" in parameters else _of_file(run, model)
    except InputError as error:  # the caller's to mend, unlike a job that fails
        result = {"refusal": str(error)}
    with run.site.database.write() as connection:
        run.finish(connection, "", {"model": number, **result})


def _live_model(run: Run) -> tuple[int, Model]:
    stored, label_set = trained.find_live(run.site, run.job.project_id)
    model = trained.warm(run.site, stored, label_set)
    with run.site.database.read() as connection:
        answerer = answerer_of(run.site, connection, projects.by_id(connection, run.job.project_id), stored)
    return stored.number, Model(model, answerer)


def _of_texts(model: Model, texts: list[str]) -> dict[str, Any]:
    found: list[Any] = model.extract(texts)
    keys = ("spans", "fields", "unsure") if model.fields else ("spans",)
    return {key: [each[key] for each in found] for key in keys}


def _of_file(run: Run, model: Model) -> dict[str, Any]:
    record = _only_record(run)
    findings = next(model.read([record.text]))
    pages = record.pdf.pages if record.pdf else ()
    return {
        "text": record.text,
        **findings.as_json(),
        "fields": {
            name: [each._asdict() for each in answer.shown] for name, answer in findings.answers.items()
        },
        "pages": [described(page) | {"words": placed_words(page, len(record.text))} for page in pages],
        "warnings": [f"{record.place}: {warning}" for warning in record.warnings],
    }


def _only_record(run: Run) -> Record:
    reader = reader_of(run.site, ImportRequest.model_validate(run.job.parameters))
    reader.pdf_extent, reader.on_progress = Extent(most_pages=limits.TRIED_PAGES), run.report
    items = iter(reader)
    first = next(items, None)
    if isinstance(first, Problem):
        raise InputError(str(first))
    if first is None or next(items, None):
        raise InputError(
            f"{reader.sources[0].name} is not one document. For several, use `spanloop predict`."
        )
    return first
