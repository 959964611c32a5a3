"""The demo project: short cooking notes, written by a language model and left unlabelled."""

from pathlib import Path

from spanloop.formats.reading import Reader
from spanloop.formats.source import Source
from spanloop.importing.options import ImportOptions
from spanloop.importing.run import import_records
from spanloop.labelling import create_project
from spanloop.store.database import Database
from spanloop.store.projects import Project

DEMO_NAME = "demo"
_LABELS = ["Dish", "Ingredient", "Tool", "Time"]
_GUIDELINES = """\
Dish: something finished that is served, such as “mushroom risotto”.
Ingredient: what goes into it, without the amount: “olive oil”, not “two spoons of olive oil”.
Tool: a pan, utensil or appliance, without “a” or “the”.
Time: how long something takes, with its number: “ten minutes”, “overnight”.

A language model wrote these notes."""


def create_demo(database: Database) -> Project:
    with database.write() as connection:
        project = create_project(connection, DEMO_NAME, _LABELS, _GUIDELINES)
    notes = Source(Path(__file__).with_name("notes.jsonl"), "notes.jsonl")
    import_records(database, project.id, Reader([notes]), ImportOptions())
    return project
