"""What teachers and rules are worth. CORPORA/NAME holds train.jsonl and test.jsonl.

python -m bench.sources taught|loop|receipts CORPORA, or python -m bench.sources speed
"""

import json
import random
import string
import tempfile
import time
from statistics import mean
from unittest import mock

import click
import torch

from bench import corpora as public
from spanloop.simulation.plan import Plan
from spanloop.sources import finders, managing, mapping
from spanloop.sources.definitions import Patterns, Teacher, WordList, draft_from
from spanloop.worker.simulating import simulate
from tests.installation import Installation

SENTENCE = (
    "Selling Britain's state-owned water authorities seemed like a good idea "
    "to Conservative ministers in the 1980s"
)
GOOD_TEACHER = {"definition": {"kind": "huggingface", "model": "dslim/bert-base-NER"}}
# Any capitalised word is a person.
POOR_RULE = {"definition": {"kind": "regex", "expression": r"\b\p{Lu}\p{Ll}+\b"}, "label": "PER"}
CONDITIONS = {"none": None, "teacher": GOOD_TEACHER, "poor": POOR_RULE}

# Written from sroie's train file. The word lists are its companies and addresses.
_MONEY = ("--regex", r"\d[\d,]*\.\d\d\b")
_FINAL = "total payable|nett total|net total|final total|grand total|rounded|total amount|inclusive of gst"
RECEIPT_CUES = [
    (
        "company",
        "no.|lot|jalan|co. reg|co no|company no|(",
        "--side",
        "before",
        "--within",
        1,
        "--type",
        "line",
    ),
    ("date", "date", "--type", "date"),
    ("date", ":", "--side", "before", "--within", 4, "--type", "date"),
    ("date", "invoice|receipt|bill|cashier|tel|gst|total", "--within", 200, "--type", "date"),
    ("total", "cash|visa|master|credit|payment", "--side", "before", "--within", 5, *_MONEY),
    ("total", f"{_FINAL}|incl. of gst|inclusive gst", "--within", 15, *_MONEY),
]

corpora_argument = click.argument("corpora", type=public.ARGUMENT)


@click.group()
def main() -> None:
    pass


@main.command()
@corpora_argument
@click.option("--pipeline", default="en_core_web_sm")
def taught(corpora, pipeline) -> None:
    """A model that saw no review, beside its teacher, on wikigold."""
    pool, test = (public.read(corpora, "wikigold", split) for split in ("train", "test"))
    names = public.labels_of(pool)
    with tempfile.TemporaryDirectory() as folder:
        spanloop = Installation(folder)
        spanloop.import_records("bench", [{"text": each.text} for each in pool], "--labels", ",".join(names))
        click.echo(spanloop.run("source", "add", "bench", "spacy", pipeline).stdout)
        click.echo(spanloop.run("train", "bench").stdout)
        figures = json.loads(
            spanloop.run("evaluate", "bench", corpora / "wikigold/test.jsonl", "--json").stdout
        )
        found = json.loads(spanloop.run("predict", "bench", "-", stdin=json.dumps({"text": SENTENCE})).stdout)
    definition = Teacher(kind="spacy", model=pipeline)
    teacher = finders.load(definition)
    ours = mapping.settled(definition, teacher.labels, {}, names)
    *marked, in_sentence = (
        [span._replace(label=ours[span.label]) for span in spans if span.label in ours]
        for spans in teacher.find([*(each.text for each in test), SENTENCE])
    )
    click.echo(f"Test F1: teacher {100 * public.f1_of(test, marked):.1f}, model {100 * figures['f1']:.1f}")
    by_model = [(each["start"], each["end"], each["label"]) for each in found["spans"]]
    for finder, spans in (("teacher", in_sentence), ("model", by_model)):
        click.echo(f"The {finder} finds {[(SENTENCE[start:end], label) for start, end, label in spans]}")


@main.command()
@corpora_argument
@click.argument("conditions", nargs=-1, type=click.Choice(list(CONDITIONS)))
@click.option("--minutes", default=60.0)
@click.option("--seed", "seeds", type=int, multiple=True, default=[0])
@click.option(
    "--dev", is_flag=True, help="Score on the last quarter of the train file, and leave it out of the pool."
)
@click.option("--encoder")
def loop(corpora, conditions, minutes, seeds, dev, encoder) -> None:
    """Simulated annotation of wikigold: with no source, a good teacher, or a poor rule."""
    torch.set_num_threads(1)
    pool, test = (public.read(corpora, "wikigold", split) for split in ("train", "test"))
    if dev:
        pool, test = pool[: 3 * len(pool) // 4], pool[3 * len(pool) // 4 :]
    for condition in conditions or CONDITIONS:

        def prepare(site, project, values=CONDITIONS[condition]):
            if values:
                with site.database.write() as connection:
                    managing.add(connection, project.id, draft_from(values))

        # Budgets and the simulated clock count processor time, so that a busy machine gives the same figures.
        with mock.patch("time.monotonic", time.process_time):
            curves = [
                simulate(pool, test, Plan(minutes, [5], seed, encoder=encoder), prepare=prepare)
                for seed in seeds
            ]
        for points in zip(*curves, strict=True):
            each = ", ".join(f"{100 * point.f1:.1f} on {point.documents} documents" for point in points)
            f1 = 100 * mean(point.f1 for point in points)
            click.echo(f"{condition}, {points[0].minutes:.0f} min: F1 {f1:.1f} ({each})")


@main.command()
@corpora_argument
def receipts(corpora) -> None:
    """Cue rules and word lists alone, beside a model that learnt from sroie's known values."""
    train = corpora / "sroie/train.jsonl"
    known = [json.loads(line)["fields"] for line in train.read_text().splitlines()]
    with tempfile.TemporaryDirectory() as folder:
        spanloop = Installation(folder)
        spanloop.run("import", "bench", train)
        add = ("source", "add", "bench", "--no-teach", "--label")
        for name in ("company", "address"):
            spanloop.run(*add, name, "words", "-", stdin="\n".join(each.get(name, "") for each in known))
        for name, cues, *options in RECEIPT_CUES:
            spanloop.run(*add, name, "cue", *cues.split("|"), *options)
        click.echo(spanloop.run("train", "bench").stdout.partition("\n")[0])
        click.echo(spanloop.run("evaluate", "bench", corpora / "sroie/test.jsonl").stdout)


@main.command()
def speed() -> None:
    """Made-up phrases, on a million characters of made-up text."""
    chance = random.Random(0)
    words = ["".join(chance.choices(string.ascii_lowercase, k=6)) for _ in range(50_000)]
    texts = [" ".join(chance.choices(words, k=143)) for _ in range(1000)]
    for count in (100, 100_000):
        phrases = [chance.choices(words, k=chance.randint(1, 4)) for _ in range(count)]
        patterns = [{"label": "A", "pattern": [{"LOWER": word} for word in phrase]} for phrase in phrases]
        for definition in (WordList(entries=list(map(" ".join, phrases))), Patterns(patterns=patterns)):
            started = time.process_time()
            finder = finders.load(definition)
            loaded = time.process_time()
            spans = sum(map(len, finder.find(texts)))
            seconds = time.process_time() - loaded
            click.echo(
                f"{definition.summary}: loads in {loaded - started:.1f} s, marks {spans:,} in {seconds:.1f} s"
            )


if __name__ == "__main__":
    main()
