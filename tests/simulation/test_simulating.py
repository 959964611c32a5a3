"""The simulator, on the real queue and the real small encoder."""

import json
import time
from types import SimpleNamespace
from xml.etree import ElementTree

from click.testing import CliRunner

from spanloop.cli import main
from spanloop.simulation.costs import effort
from spanloop.simulation.plan import Plan
from spanloop.spans import Example, Known, Span
from spanloop.worker import simulating
from tests.travel import travel_records, write_jsonl


def test_the_command_shows_a_model_learning_and_leaves_nothing_behind(tmp_path):
    write_jsonl(tmp_path / "pool.jsonl", travel_records(18))
    write_jsonl(tmp_path / "test.jsonl", travel_records(30, seed=1))
    arguments = ["simulate", "pool.jsonl", "test.jsonl", "--minutes", "6", "--json", "--plot", "plot.svg"]
    arguments = [str(tmp_path / each) if "." in each else each for each in arguments]
    # Were it to use the site's own database, this address would stop it.
    site = {"SPANLOOP_HOME": str(tmp_path / "home"), "SPANLOOP_DATABASE_URL": "sqlite:////no/such/place.db"}
    result = CliRunner().invoke(main, arguments, env=site, catch_exceptions=False)
    first, *_, last = json.loads(result.stdout)["checkpoints"]
    assert (first["minutes"], first["f1"], first["models"]) == (0.5, 0, 0)
    assert last["documents"] == 18
    assert last["f1"] > 0.7
    assert "The pool ran out" in result.stderr
    assert "Test F1 against edits" in "".join(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())
    assert not (tmp_path / "home").exists()


def test_the_annotator_works_on_without_suggestions_while_a_slow_trainer_trains(monkeypatch):
    def example(number):
        return Example(f"{number} is a bus", Known((Span(0, 3, "LINE"),), frozenset(["LINE"])))

    pool = [example(number) for number in range(100, 200)]  # no phrase comes twice, so memory is no help
    monkeypatch.setattr(simulating, "time", SimpleNamespace(monotonic=lambda: 1_000 * time.monotonic()))
    (end,) = simulating.simulate(pool, pool[:5], Plan(minutes=3, checkpoints=[3]))
    by_hand = int(180 // effort(pool[0].text, pool[0].known.spans).seconds)
    assert (end.documents, end.edits, end.models, end.f1) == (by_hand, by_hand, 0, 0)
