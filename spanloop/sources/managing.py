"""Adding, changing and removing a project's sources. The reading itself is a job."""

from collections.abc import Collection, Mapping, Sequence
from itertools import count
from pathlib import PurePath
from typing import Any

from sqlalchemy import Connection

from spanloop import labelling, limits
from spanloop.errors import ConflictError, InputError
from spanloop.sources import mapping
from spanloop.sources.definitions import DEFINITION, RULE_LABEL, TITLES, Definition, Draft, Teacher
from spanloop.store import jobs, labels, projects, source_spans, sources
from spanloop.store.labels import LabelSet
from spanloop.store.sources import Source

MOST_SOURCES = 100


def add(connection: Connection, project_id: int, draft: Draft) -> int:
    projects.lock(connection, project_id)
    label_set = labels.load(connection, project_id)
    taken = [source.name for source in sources.listing(connection, label_set)]
    if len(taken) >= MOST_SOURCES:
        raise ConflictError(f"A project has at most {MOST_SOURCES} sources. Remove one, or join two lists.")
    name = _unused(draft.name, taken) if draft.name.strip() else _made_up(_natural_name(draft), taken)
    source_id = sources.add(
        connection, project_id, name=name, teaches=draft.teaches, **_columns(draft.definition)
    )
    _map(connection, project_id, source_id, draft.mapping)
    jobs.enqueue_once(connection, project_id, "teach")
    return source_id


def replace(connection: Connection, project_id: int, source_id: int, draft: Draft) -> None:
    """Only another definition makes it read the documents again."""
    source, label_set = _locked(connection, project_id, source_id)
    if source.kind == "import":
        raise ConflictError("Imported suggestions can't be edited. Import the file again to replace them.")
    values: dict[str, Any] = {}
    if draft.name.strip():
        others = [each.name for each in sources.listing(connection, label_set) if each.id != source_id]
        values["name"] = _unused(draft.name, others)
    wanted = draft.mapping
    if draft.definition != definition_of(connection, source) or source.problem:
        values |= _columns(draft.definition) | {"revision": source.revision + 1, "own_labels": None}
        values |= {"read_through": 0, "documents_read": 0, "data_version": None, "problem": None}
    elif source.own_labels:
        wanted = mapping.settled(draft.definition, source.own_labels, wanted, list(label_set.ids))
    if "revision" in values or wanted != source.mapping:
        values |= {"documents_taught": 0, "tallies": []}
        _map(connection, project_id, source_id, wanted)
        jobs.enqueue_once(connection, project_id, "teach")
    if values:
        sources.change(connection, source_id, **values)
    set_teaching(connection, project_id, source_id, draft.teaches)


def set_teaching(connection: Connection, project_id: int, source_id: int, teaches: bool) -> None:
    source, _ = _locked(connection, project_id, source_id)
    if teaches != source.teaches:
        sources.change(connection, source_id, teaches=teaches, documents_taught=0)
        jobs.enqueue_once(connection, project_id, "teach")


def retry(connection: Connection, project_id: int, source_id: int) -> None:
    _locked(connection, project_id, source_id)
    sources.change(connection, source_id, problem=None)
    jobs.enqueue_once(connection, project_id, "teach")


def remove(connection: Connection, project_id: int, source_id: int) -> str:
    """Return what was done, in words."""
    source, _ = _locked(connection, project_id, source_id)
    sources.change(connection, source_id, removed=True)
    jobs.enqueue_once(connection, project_id, "teach")
    return f"Removed the source {source.name}, and its suggestions."


def note_import(
    connection: Connection,
    project_id: int,
    import_id: int,
    files: Sequence[str],
    suggested: Collection[str],
    *,
    teaches: bool,
) -> None:
    """In an import's last commit. Its suggestions become a source, which is named after its first file."""
    if suggested:
        label_set = labels.load(connection, project_id)
        present = sources.listing(connection, label_set)
        file = PurePath(files[0]).name if files else ""
        summary = f"Suggestions imported from {file}"
        source = next((each for each in present if (each.kind, each.summary) == ("import", summary)), None)
        if source is None:
            name = _made_up(file, [each.name for each in present])
            kind = {"kind": "import"}
            added = sources.add(
                connection, project_id, name=name, summary=summary, teaches=teaches, definition=kind, **kind
            )
            source = sources.by_id(connection, label_set, added)
        walk = {"read_through": 0, "documents_read": 0, "documents_taught": 0}
        sources.change(connection, source.id, import_ids=[*source.import_ids, import_id], **walk)
        known = {*suggested, *source.mapping.values()} & label_set.all
        sources.set_mapping(connection, label_set, source.id, {name: name for name in known})
    resume(connection, project_id)


def is_behind(connection: Connection, source: Source) -> bool:
    return not source.problem and bool(source_spans.ahead(connection, source, 1))


def has_work(connection: Connection, project_id: int) -> bool:
    label_set = labels.load(connection, project_id)
    return bool(sources.listing(connection, label_set, removed=True)) or any(
        is_behind(connection, source) for source in sources.listing(connection, label_set)
    )


def resume(connection: Connection, project_id: int) -> None:
    """The project must be locked."""
    if has_work(connection, project_id):
        jobs.enqueue_once(connection, project_id, "teach")


def note_loaded(connection: Connection, source: Source, definition: Definition, own: Sequence[str]) -> None:
    """A teacher's labels are known only now, so only now can its mapping be checked or made."""
    label_set = labels.load(connection, source.project_id)
    settled = mapping.settled(definition, own, source.mapping, list(label_set.ids))
    if settled != source.mapping:
        _map(connection, source.project_id, source.id, settled)
    sources.change(connection, source.id, own_labels=list(own))


def definition_of(connection: Connection, source: Source) -> Definition:
    return DEFINITION.validate_python(sources.definition(connection, source.id))


def draft_of(connection: Connection, source: Source) -> dict[str, Any]:
    """As `Draft` takes it, though a label that has since been retired is missing."""
    label = source.mapping.get(RULE_LABEL, "")
    return {
        "definition": sources.definition(connection, source.id),
        "name": source.name,
        "label": label,
        "labels": {} if label else source.mapping,
        "teaches": source.teaches,
    }


def _locked(connection: Connection, project_id: int, source_id: int) -> tuple[Source, LabelSet]:
    projects.lock(connection, project_id)
    label_set = labels.load(connection, project_id)
    return sources.by_id(connection, label_set, source_id), label_set


def _columns(definition: Definition) -> dict[str, Any]:
    return {"kind": definition.kind, "summary": definition.summary, "definition": definition.model_dump()}


def _map(connection: Connection, project_id: int, source_id: int, wanted: Mapping[str, str]) -> None:
    """Makes the labels that the project lacks, unless that would leave a question about earlier reviews."""
    wanted = {own: limits.clean_name(label, "label") for own, label in wanted.items()}
    for name in dict.fromkeys(wanted.values()):
        if name not in labels.load(connection, project_id).ids:
            if labelling.has_reviews(connection, project_id):
                raise InputError(
                    f"The project has no label {name!r}. Add it first, on the Labels page or with "
                    "`spanloop label`, and say there whether earlier reviews lack it."
                )
            labelling.add_label(connection, project_id, name, None)
    sources.set_mapping(connection, labels.load(connection, project_id), source_id, wanted)


def _natural_name(draft: Draft) -> str:
    if isinstance(draft.definition, Teacher):
        return PurePath(draft.definition.model).name
    return TITLES[draft.definition.kind].lower()


def _made_up(stem: str, taken: Collection[str]) -> str:
    stem = "".join(filter(str.isprintable, stem)).strip(" -")[: limits.NAME_CHARACTERS - 8] or "imported"
    names = (stem if number == 1 else f"{stem} {number}" for number in count(1))
    return next(name for name in (limits.clean_name(name, "source") for name in names) if name not in taken)


def _unused(name: str, taken: Collection[str]) -> str:
    name = limits.clean_name(name, "source")
    if name in taken:
        raise ConflictError(f"The project already has a source {name!r}. Choose another name.")
    return name
