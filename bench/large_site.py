"""Build a site whose project `large` looks as if a team had worked in it for months.

python -m bench.large_site CORPORA FOLDER [--database-url URL] leaves it in FOLDER/home.

The texts are sentences of wikigold and uner-en-ewt with their names and some words swapped for others. They,
their made-up reviews and their known values go in through `spanloop import`, and `spanloop train` makes the
live model. What would take hours is written straight into the tables: the model's predictions and answers,
whose scores are made up, and the matches of a rule.
"""

import json
import random
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import click
from sqlalchemy import Connection, select, update

from bench.corpora import ARGUMENT
from spanloop.settings import Settings
from spanloop.site import Site, open_site
from spanloop.sources import managing
from spanloop.sources.definitions import RULE_LABEL, Draft, Expression
from spanloop.store import jobs, labels, projects, sources
from spanloop.store.bulk import insert_many
from spanloop.store.field_tables import field_answers
from spanloop.store.labels import LabelSet
from spanloop.store.sources_tables import source_spans
from spanloop.store.tables import documents, predictions, reviews, tasks
from tests.installation import SMALL_ENCODER, Installation

PROJECT = "large"
ADMIN, REVIEWER = "admin", "reviewer"
ANNOTATORS = tuple(f"annotator-{number}" for number in range(1, 9))

_LABELS = ("PER", "ORG", "LOC", "MISC")
_FIELD, _ATTRIBUTE, _VALUES = "year", "mention", ("first", "later")
_PATTERNS = ("wikigold/train", "wikigold/test", "uner-en-ewt/dev", "uner-en-ewt/test")
_VOCABULARY = ("litbank/train", "ncbi-disease/train", "wnut17/train", "mams-atsa/train")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_NAME = re.compile(r"(?<!^)\b[A-Z]\w+(?: [A-Z]\w+)*")
_IMPORTS = 5
_WORKING_SECONDS = 180 * 86_400
_BATCH = 20_000

Record = dict[str, Any]


class _Writer:
    """Makes up sentences with known spans."""

    def __init__(self, corpora: Path, chance: random.Random) -> None:
        self._chance = chance
        self._names: dict[str, list[str]] = defaultdict(list)
        self._patterns: list[list[tuple[str, str | None]]] = []
        for record in _read(corpora, _PATTERNS):
            text, position = record["text"], 0
            parts: list[tuple[str, str | None]] = []
            for span in record["spans"]:
                self._names[span["label"]].append(text[span["start"] : span["end"]])
                parts += [(text[position : span["start"]], None), ("", span["label"])]
                position = span["end"]
            if len(text) > 40:
                self._patterns.append([*parts, (text[position:], None)])
        running_text = " ".join(record["text"] for record in _read(corpora, _VOCABULARY))
        self._words = re.findall(r"\b[a-z]{3,}\b", running_text)

    def sentence(self) -> tuple[str, list[tuple[int, int, str]]]:
        choice = self._chance.choice
        text, spans = "", []
        for part, label in choice(self._patterns):
            if label:
                name = choice(self._names[label])
                if self._chance.random() < 0.2:  # real text keeps bringing new names
                    name += choice(self._words)[-3:]
                spans.append((len(text), len(text) + len(name), label))
                text += name
            else:
                text += part.replace(" ", f" {choice(self._words)} ", 1) if len(part) > 12 else part
        return text, spans


def _read(corpora: Path, names: tuple[str, ...]) -> Iterator[Record]:
    for name in names:
        yield from map(json.loads, (corpora / f"{name}.jsonl").read_text("utf-8").splitlines())


def records(corpora: Path, count: int, reviewed: float = 0, seed: int = 0) -> Iterator[Record]:
    """`reviewed` is the share that comes with reviews."""
    chance = random.Random(seed)
    writer = _Writer(corpora, chance)
    for number in range(count):
        text, spans = writer.sentence()
        meta = {"batch": number // 1000, "desk": ("news", "web", "mail")[number % 3]}
        record: Record = {"id": f"{seed}-{number}", "text": text, "meta": meta}
        if number % 50 == 0:
            record["fields"] = {_FIELD: next(iter(_YEAR.findall(text)), None)}
        if chance.random() < reviewed:
            record["spanloop"] = {"reviews": _reviews(text, spans, chance)}
        yield record


def _reviews(text: str, spans: list[tuple[int, int, str]], chance: random.Random) -> list[Record]:
    """One document in ten is read twice, and then a fifth of its spans are missed."""
    marked = [(*span, "model", {_ATTRIBUTE: _VALUES[index > 0]}) for index, span in enumerate(spans)]
    marked += [(*year.span(), _FIELD, "drawn", None) for year in islice(_YEAR.finditer(text), 1)]
    made = []
    for author in chance.sample(ANNOTATORS, 2 if chance.random() < 0.1 else 1):
        status = chance.choices(("done", "skipped", "flagged"), (97, 2, 1))[0]
        made.append(
            {
                "author": author,
                "status": status,
                "covered": [*_LABELS, _FIELD] if status == "done" else None,
                "spans": [
                    span for span in marked if status == "done" and (not made or chance.random() < 0.8)
                ],
                "comment": "Is this in scope?" if status == "flagged" or chance.random() < 0.005 else "",
            }
        )
    return made


def build(site: Installation, corpora: Path, count: int = 1_000_000, reviewed: float = 0.1) -> None:
    """The site must be new. It gets the accounts `ADMIN`, `REVIEWER` and `ANNOTATORS`."""
    for name in (ADMIN, REVIEWER):
        site.run("user", "add", name, "--role", name)
    made = records(corpora, count, reviewed)
    for number in range(1, _IMPORTS + 1):
        path = site.folder / f"part-{number}.jsonl"
        with path.open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(each) + "\n" for each in islice(made, -(-count // _IMPORTS)))
        attribute = f"{_ATTRIBUTE}={','.join(_VALUES)}"
        site.run("import", PROJECT, path, "--labels", ",".join(_LABELS), "--attribute", attribute)
        path.unlink()
    with closing(opened(site).database) as database:
        with database.write() as connection:
            _date_reviews(connection)
        site.environment["SPANLOOP_TRAIN_SECONDS"] = "5"
        site.run("train", PROJECT, "--encoder", SMALL_ENCODER)
        del site.environment["SPANLOOP_TRAIN_SECONDS"]
        with database.write() as connection:
            _score_and_match(connection)


def opened(site: Installation) -> Site:
    url = site.environment.get("SPANLOOP_DATABASE_URL") or None
    return open_site(Settings(home=site.folder / "home", database_url=url))


def _date_reviews(connection: Connection) -> None:
    """As if they had been made here, one after another."""
    last = connection.execute(select(reviews.c.id).order_by(reviews.c.id.desc()).limit(1)).scalar_one()
    made_at = time.time() - (last - reviews.c.id) * (_WORKING_SECONDS / last)
    connection.execute(
        update(reviews).values(import_id=None, created_at=made_at, seconds=3 + reviews.c.id % 9)
    )


def _score_and_match(connection: Connection) -> None:
    project = projects.by_name(connection, PROJECT)
    label_set = labels.load(connection, project.id)
    rule = Draft(name="years", definition=Expression(expression=_YEAR.pattern), label=_FIELD, teaches=False)
    source_id = managing.add(connection, project.id, rule)
    for job in jobs.unfinished(connection, project.id):
        jobs.cancel(connection, job.id)
    connection.execute(update(tasks).where(tasks.c.kind == "review").values(generation=project.generation))
    page = select(documents.c.id, documents.c.text).order_by(documents.c.id).limit(_BATCH)
    chance, last_id, read = random.Random(0), 0, 0
    while rows := connection.execute(page.where(documents.c.id > last_id)).all():
        last_id, read = rows[-1].id, read + len(rows)
        years = {key: [(*year.span(), RULE_LABEL) for year in _YEAR.finditer(text)] for key, text in rows}
        own = {"source_id": source_id, "revision": 0}
        insert_many(
            connection,
            source_spans,
            [{"document_id": key, "spans": years[key] or None} | own for key in years],
        )
        # People have mostly reviewed what the model had scored.
        guesses = [_prediction(label_set, key, text, chance) for key, text in rows]
        insert_many(connection, predictions, [row | {"model": project.live_model} for row in guesses])
        queued = select(tasks.c.document_id).where(tasks.c.document_id.between(rows[0].id, last_id))
        unread = set(connection.scalars(queued))
        own = {"project_id": project.id, "generation": project.generation}
        closed = {"certainty": None, "answers": []}
        answers = [_answer(label_set, key, chance) | own | ({} if key in unread else closed) for key in years]
        insert_many(connection, field_answers, answers)
    sources.change(connection, source_id, read_through=last_id, documents_read=read, own_labels=[RULE_LABEL])


def _prediction(label_set: LabelSet, document_id: int, text: str, chance: random.Random) -> Record:
    found = [(*name.span(), chance.choice(_LABELS), chance.uniform(0.5, 1)) for name in _NAME.finditer(text)]
    return {
        "document_id": document_id,
        "source": "model",
        "uncertainty": chance.random(),
        "reason": {"unsure": len(found), "seconds": 4},
        "label_marks": label_set.marks(span[2] for span in found),
        "suggestions": [(start, end, label_set.ids[label], odds) for start, end, label, odds in found],
        "alternatives": [],
    }


def _answer(label_set: LabelSet, document_id: int, chance: random.Random) -> Record:
    certainty = chance.uniform(0.5, 1)
    absent = (label_set.ids[_FIELD], [(None, None, certainty)], 1, certainty)
    return {"document_id": document_id, "certainty": certainty, "answers": [absent]}


@click.command()
@click.argument("corpora", type=ARGUMENT)
@click.argument("folder", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option("--documents", "count", default=1_000_000, show_default=True)
@click.option("--reviewed", default=0.1, show_default=True, help="The share that has reviews.")
@click.option("--database-url", default="", help="Of an empty PostgreSQL database. By default it is SQLite.")
def main(corpora: Path, folder: Path, count: int, reviewed: float, database_url: str) -> None:
    folder.mkdir(parents=True)
    build(Installation(folder, SPANLOOP_DATABASE_URL=database_url), corpora, count, reviewed)


if __name__ == "__main__":
    main()
