import json
import os
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, get_args

import click

from spanloop.cli.terminal import progress, show_log
from spanloop.errors import InputError, SpanloopError
from spanloop.evaluation import ENOUGH_SPANS
from spanloop.site import Site, open_site
from spanloop.sources import managing, reporting, rule_files
from spanloop.sources.definitions import Draft, ValueType, draft_from
from spanloop.sources.mapping import NUMERIC_TYPES
from spanloop.sources.reporting import SourceReport, SourceScores
from spanloop.store import jobs, labels, projects, sources
from spanloop.store.jobs import Job, Kind
from spanloop.wording import counted

_OPTIONS_OF = {
    "spacy": {"labels", "numeric"},
    "huggingface": {"labels", "numeric"},
    "words": {"label", "match_case"},
    "regex": {"label", "match_case"},
    "patterns": {"labels", "pipeline"},
    "cue": {"label", "match_case", "side", "within", "types", "entries", "expression"},
}

_project = click.argument("project_name", metavar="PROJECT")


def _describing(function: Callable[..., None]) -> Callable[..., None]:
    for parameter in reversed(
        [
            _project,
            click.argument("kind", metavar="KIND", type=click.Choice(list(_OPTIONS_OF))),
            click.argument("what", nargs=-1, required=True),
            click.option("--label", help="What a word list, regular expression or cue rule marks."),
            click.option(
                "--map",
                "labels",
                metavar="THEIRS=OURS,...",
                multiple=True,
                help="The labels to take from a teacher or pattern file. By default, they go by name.",
            ),
            click.option(
                "--numeric", is_flag=True, default=None, help="Keep a teacher's DATE, MONEY and so on."
            ),
            click.option(
                "--match-case/--ignore-case", default=None, help="By default, only a regex matches case."
            ),
            click.option("--pipeline", metavar="NAME|FOLDER", help="For patterns. [default: blank:en]"),
            click.option(
                "--side", type=click.Choice(["after", "before"]), help="Of the cue. [default: after]"
            ),
            click.option("--within", type=int, help="Characters from the cue to its value. [default: 40]"),
            click.option(
                "--type",
                "types",
                type=click.Choice(get_args(ValueType)),
                multiple=True,
                help="A cue's value.",
            ),
            click.option("--list", "entries", metavar="FILE", help="A cue's value: an entry of this list."),
            click.option("--regex", "expression", help="A cue's value: a match of this."),
        ]
    ):
        function = parameter(function)
    return function


@click.group("source")
def command() -> None:
    """Teachers and rules suggest spans from the first document on, and teach the first model."""


@command.command()
@_describing
@click.option("--name", default="", help="Suggestions carry it.")
@click.option("--teach/--no-teach", "teaches", default=True, help="Whether models learn from it.")
@click.option("--replace", is_flag=True, help="Take the place of the source of this --name.")
def add(project_name: str, name: str, teaches: bool, replace: bool, **given: Any) -> None:
    """Add a source, and wait while it reads PROJECT. KIND and WHAT are one of:

    \b
      spacy NAME|FOLDER         a spaCy pipeline
      huggingface NAME|FOLDER   a token-classification model
      words FILE                a phrase on each line
      regex EXPRESSION          each match, or its group named `span`
      patterns FILE             a spaCy or Prodigy pattern file
      cue PHRASE...             the nearest value beside any of these
    """
    draft = _draft(**given).model_copy(update={"name": name, "teaches": teaches})
    site = open_site()
    with site.database.read() as connection:
        project = projects.by_name(connection, project_name)
        earlier = labels.load(connection, project.id)
        replaced = sources.by_name(connection, earlier, name) if replace else None
    if replaced:  # a faulty one must not take a working one's place
        _run(site, project.id, "match", draft.model_dump())
    with site.database.write() as connection:
        if replaced:
            managing.replace(connection, project.id, source_id := replaced.id, draft)
        else:
            source_id = managing.add(connection, project.id, draft)
    _run(site, project.id, "teach", {})
    with site.database.read() as connection:
        label_set = labels.load(connection, project.id)
        report = next(each for each in reporting.described(connection, label_set) if each.id == source_id)
        trains = any(job.kind == "train" for job in jobs.unfinished(connection, project.id))
    if report.problem:
        if not replaced:
            _remove(site, project.id, source_id)
        raise SpanloopError(report.problem)
    click.echo(_lines(report))
    if new := [label for label in label_set.ids if label not in earlier.ids]:
        click.echo(f"New labels: {', '.join(new)}.")
    if trains:
        click.echo("A running server now trains a model on it. Without one, `spanloop train` does.")


@command.command("try")
@_describing
def try_out(project_name: str, **given: Any) -> None:
    """Show what a source would mark, without adding it. It is described as for `add`."""
    draft, site = _draft(**given), open_site()
    with site.database.read() as connection:
        project = projects.by_name(connection, project_name)
    preview = _run(site, project.id, "match", draft.model_dump()).result
    with site.database.read() as connection:
        for key, pieces in reporting.samples(connection, labels.load(connection, project.id), preview):
            text = "".join(f"[{piece.text}|{piece.label}]" if piece.label else piece.text for piece in pieces)
            click.echo("".join(each if each.isprintable() else " " for each in f"{key}: {text}"))
    click.echo(reporting.preview_summary(preview))


@command.command("list")
@_project
@click.option("--json", "as_json", is_flag=True, help="With figures for each label, from 0 to 1.")
def show(project_name: str, as_json: bool) -> None:
    """Show each source's precision and recall against the reviews so far."""
    with open_site().database.read() as connection:
        project = projects.by_name(connection, project_name)
        reports = reporting.described(connection, labels.load(connection, project.id))
    if as_json:
        click.echo(json.dumps([report.model_dump() for report in reports], ensure_ascii=False))
    else:
        click.echo("\n".join(map(_lines, reports)) or "No sources yet. `spanloop source add` adds one.")


@command.command()
@_project
@click.argument("name")
@click.option("--on/--off", "teaches", default=True, help="With --off, it only suggests.")
def teach(project_name: str, name: str, teaches: bool) -> None:
    """Let models learn from the source NAME. One that stopped at a problem tries again."""
    site = open_site()
    project_id, source_id = _named(site, project_name, name)
    with site.database.write() as connection:
        managing.set_teaching(connection, project_id, source_id, teaches)
        managing.retry(connection, project_id, source_id)
    _run(site, project_id, "teach", {})
    with site.database.read() as connection:
        if problem := sources.by_id(connection, labels.load(connection, project_id), source_id).problem:
            raise SpanloopError(problem)
    click.echo(f"{name} now {'teaches and' if teaches else 'only'} suggests.")


@command.command()
@_project
@click.argument("name")
def remove(project_name: str, name: str) -> None:
    """Remove the source NAME, and its suggestions."""
    site = open_site()
    click.echo(_remove(site, *_named(site, project_name, name)))


def finish_reading(site: Site, project_id: int) -> None:
    """Documents that were imported while no server ran are still unread."""
    with site.database.read() as connection:
        queued = any(job.kind == "teach" for job in jobs.unfinished(connection, project_id))
        needed = queued or managing.has_work(connection, project_id)
    if needed:
        _run(site, project_id, "teach", {})


def _named(site: Site, project_name: str, name: str) -> tuple[int, int]:
    with site.database.read() as connection:
        project = projects.by_name(connection, project_name)
        return project.id, sources.by_name(connection, labels.load(connection, project.id), name).id


def _remove(site: Site, project_id: int, source_id: int) -> str:
    with site.database.write() as connection:
        outcome = managing.remove(connection, project_id, source_id)
    _run(site, project_id, "teach", {})
    return outcome


def _run(site: Site, project_id: int, kind: Kind, parameters: dict[str, Any]) -> Job:
    show_log()
    with progress("Reading") as on_progress:
        job: Job = import_module("spanloop.worker.jobs").run_attended(
            site, project_id, kind, parameters, on_progress
        )
    return job


def _draft(kind: str, what: tuple[str, ...], **options: Any) -> Draft:
    given = {name: value for name, value in options.items() if value not in (None, ())}
    flags = {each.name: each.opts[0] for each in click.get_current_context().command.params}
    if unfit := given.keys() - _OPTIONS_OF[kind]:
        raise click.UsageError(f"{flags[min(unfit)]} does not go with {kind}.")
    if kind != "cue" and len(what) > 1:
        raise click.UsageError(f"{kind} takes one argument, not {len(what)}. Does it need quotes?")
    if "label" in _OPTIONS_OF[kind] and "label" not in given:
        raise click.UsageError("Say with --label what it marks.")
    label, mapping = given.pop("label", ""), rule_files.mapping_in(given.pop("labels", ()))
    if "pipeline" in given:
        given["pipeline"] = _name_or_folder(given["pipeline"])
    if listed := what[0] if kind == "words" else given.get("entries"):
        given["entries"] = rule_files.entries_in(_text_of(listed), listed)
    match kind:
        case "spacy" | "huggingface":
            given["model"] = _name_or_folder(what[0])
        case "regex":
            given["expression"] = what[0]
        case "patterns":
            given["patterns"] = rule_files.patterns_in(_text_of(what[0]), what[0])
        case "cue":
            given["cues"] = what
    return draft_from({"definition": {"kind": kind, **given}, "label": label, "labels": mapping})


def _name_or_folder(given: str) -> str:
    return str(Path(given).resolve()) if os.path.isdir(given) else given  # noqa: PTH112 (it takes any string)


def _text_of(path: str) -> str:
    try:
        with click.open_file(path, "rb") as file:
            return rule_files.decoded(file.read(rule_files.LARGEST_FILE_BYTES + 1), path)
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from None


def _lines(report: SourceReport) -> str:
    pairs = [own if own == label else f"{own}={label}" for own, label in report.mapping.items()]
    lines = [f"{report.name}: {report.summary}"]
    if report.marks:
        does = "Suggests and teaches" if report.teaches else "Only suggests"
        lines.append(f"  {does} {', '.join(pairs or report.marks)}.")
    if report.dropped:
        hint = " Numeric types need --numeric or --map." if set(report.dropped) & {*NUMERIC_TYPES} else ""
        lines.append(f"  Drops {', '.join(report.dropped)}.{hint}")
    lines.append(
        f"  Has read {counted(report.documents_read, 'document')}{' so far' if report.reading else ''}."
    )
    if report.problem:
        lines.append(f"  Stopped: {report.problem}")
    if report.reviews.documents:
        lines.append(_figures(report.reviews, "reviewed document"))
    if report.held_out.spans >= ENOUGH_SPANS:
        lines.append(_figures(report.held_out, "held-out document"))
    lines += [
        f"  Answers {name} in {each.answered:,} of {counted(each.documents, 'document')}, "
        f"and is right in {each.right:,}."
        for name, each in report.answers.items()
    ]
    return "\n".join(lines)


def _figures(scores: SourceScores, noun: str) -> str:
    named = {"precision": scores.precision, "recall": scores.recall, "F1": scores.f1}
    shares = ", ".join(f"{name} {100 * share:.1f}" for name, share in named.items())
    return f"  On {counted(scores.documents, noun)}: {shares}."
