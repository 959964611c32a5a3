"""Time every reader and writer, or check imports against files whose content is known.

    python -m bench.formats time [--documents 10000 100000] [--only csv conll]
    python -m bench.formats check FOLDER

`time` runs each case in a process of its own, without a database. It gives processor seconds, and the
process's peak memory. `check` imports through the command line. It takes the counts in
FOLDER/formats/EXPECTED.tsv, and the spans in FOLDER/peers/exports/expected.jsonl.
"""

import argparse
import csv
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from spanloop.formats.reading import Reader, ReadOptions
from spanloop.formats.records import Entry
from spanloop.formats.source import Source
from spanloop.formats.writing import WRITERS
from spanloop.spans import Span

LABELS = ["PER", "LOC"]
Measure = tuple[float, int]
"""Seconds and megabytes."""


def entries(count: int) -> Iterator[Entry]:
    """Sentences of 25 words out of 5,000, with a span over the first and over the last."""
    chance = random.Random(0)
    vocabulary = [
        "".join(chance.choices("abcdefghiklmnoprstuw", k=chance.randint(2, 9))) for _ in range(5000)
    ]
    for number in range(count):
        words = chance.choices(vocabulary, k=25)
        text = " ".join(words)
        spans = [Span(0, len(words[0]), "PER"), Span(len(text) - len(words[-1]), len(text), "LOC")]
        yield Entry(f"d{number}", text, {}, dict.fromkeys(spans))


def _spans(entry: Entry) -> list[Span]:
    return list(entry.spans or ())


def _prodigy(entry: Entry) -> object:
    spans = [span._asdict() for span in _spans(entry)]
    return {"text": entry.text, "spans": spans, "answer": "accept", "_view_id": "ner_manual"}


def _minimal(entry: Entry) -> object:
    regions = [{"start": a, "end": b, "text": entry.text[a:b], "labels": [c]} for a, b, c in _spans(entry)]
    return {"id": entry.id, "text": entry.text, "label": regions, "annotator": 1, "annotation_id": 1}


def _tokens(entry: Entry) -> object:
    return {"tokens": entry.text.split(), "ner_tags": ["B-PER", *"O" * 23, "B-LOC"]}


def _article(entry: Entry) -> str:
    mentions = "".join(f"{entry.id}\t{a}\t{b}\t{entry.text[a:b]}\t{c}\n" for a, b, c in _spans(entry))
    return f"{entry.id}|t|{entry.text}\n{entry.id}|a|\n{mentions}\n"


Make = Callable[[Path, Iterable[Entry]], None]


def _lines(line: Callable[[Entry], str]) -> Make:
    def make(path: Path, documents: Iterable[Entry]) -> None:
        with path.open("w") as file:
            file.writelines(map(line, documents))

    return make


def _array(record: Callable[[Entry], object]) -> Make:
    def make(path: Path, documents: Iterable[Entry]) -> None:
        path.write_text(json.dumps(list(map(record, documents))))

    return make


def _workbook(path: Path, documents: Iterable[Entry]) -> None:
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(["id", "text", "spans"])
    for entry in documents:
        sheet.append([entry.id, entry.text, json.dumps(_spans(entry))])
    book.save(path)


def _text_folder(path: Path, documents: Iterable[Entry]) -> None:
    path.mkdir()
    for entry in documents:
        (path / f"{entry.id}.txt").write_text(entry.text)


def _brat_folder(path: Path, documents: Iterable[Entry]) -> None:
    listed = list(documents)
    _text_folder(path, listed)
    for entry in listed:
        lines = (f"T{a}\t{label} {a} {b}\t{entry.text[a:b]}\n" for a, b, label in _spans(entry))
        (path / f"{entry.id}.ann").write_text("".join(lines))


ONLY_READ: dict[str, Make] = {
    "prodigy": _lines(lambda entry: json.dumps(_prodigy(entry)) + "\n"),
    "hugging-face": _lines(lambda entry: json.dumps(_tokens(entry)) + "\n"),
    "label-studio-min": _array(_minimal),
    "spacy-list": _array(lambda entry: [entry.text, {"entities": _spans(entry)}]),
    "pubtator": _lines(_article),
    "excel": _workbook,
    "text-lines": _lines(lambda entry: entry.text + "\n"),
    "text-folder": _text_folder,
    "brat": _brat_folder,
}


def _peak_megabytes() -> int:
    """`getrusage` would count the parent's peak too."""
    return int(re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[0]) // 1024


def make_file(name: str, count: int, path: Path) -> Measure | None:
    if name in ONLY_READ:
        ONLY_READ[name](path, entries(count))
        return None
    write = WRITERS[name].write
    start = time.process_time()
    deque(entries(count), maxlen=0)
    making = time.process_time() - start
    with path.open("wb") as file:
        file.writelines(write(entries(count), LABELS, Counter()))
    return time.process_time() - start - 2 * making, _peak_megabytes()


def read_file(name: str, count: int, path: Path) -> Measure:
    if name in WRITERS:
        _ = WRITERS[name].write  # loading its library is not what is timed
    start = time.process_time()
    read = sum(1 for _ in Reader([Source(path, name)], ReadOptions(lines=name == "text-lines")).strictly())
    if read != count:
        raise SystemExit(f"{name}: read {read:,} of {count:,} documents.")
    return time.process_time() - start, _peak_megabytes()


def time_all(names: Iterable[str], counts: list[int]) -> None:
    headings = [f"{step} {count:,}" for step in ("read", "write") for count in counts]
    print("| format |", " | ".join(headings), "|\n|" + " --- |" * (len(headings) + 1))
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in names:
            writes, reads = [], []
            for count in counts:
                with tempfile.TemporaryDirectory() as folder:
                    writes.append(pool.submit(make_file, name, count, Path(folder, name)).result())
                    reads.append(pool.submit(read_file, name, count, Path(folder, name)).result())
            cells = [f"{each[0]:.2f} s, {each[1]} MB" if each else "" for each in [*reads, *writes]]
            print(f"| {name} |", " | ".join(cells), "|", flush=True)


def imported(path: Path) -> tuple[str, list[dict[str, Any]]]:
    """The import's report, and the documents as `export --all` then gives them."""
    with tempfile.TemporaryDirectory() as home:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("SPANLOOP_")}

        def run(*arguments: str) -> str:
            command = [sys.executable, "-P", "-m", "spanloop", *arguments]
            result = subprocess.run(command, env=inherited | {"SPANLOOP_HOME": home}, capture_output=True)
            if result.returncode:
                raise SystemExit(result.stderr.decode())
            return result.stdout.decode()

        report = run("import", "check", str(path))
        return report, [json.loads(line) for line in run("export", "check", "--all").splitlines()]


def check_counts(folder: Path) -> Iterator[bool]:
    with (folder / "EXPECTED.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    for row in rows:
        report, documents = imported(folder / row["file"])
        spans = sum(len(review["spans"]) for each in documents for review in each["spanloop"]["reviews"])
        reported = sum(map(int, re.findall(r"^(?:Repeats of a span|Discontinuous).*: (\d+)", report, re.M)))
        right = (len(documents), spans + reported) == (int(row["documents"]), int(row["spans"]))
        figures = f"{len(documents)} documents, {spans} spans and {reported} reported"
        print("ok   " if right else "WRONG", f"{row['file']}: {figures}")
        yield right


def check_spans(folder: Path) -> Iterator[bool]:
    for line in (folder / "expected.jsonl").read_text().splitlines():
        case = json.loads(line)
        _, documents = imported(folder / case["file"])
        found = [
            (each["text"], review["author"], sorted(tuple(span[:3]) for span in review["spans"]))
            for each in documents
            for review in each["spanloop"]["reviews"]
            if review["status"] == "done"
        ]
        expected = list(_reviews_that_the_file_holds(case))
        texts = {each.get("tokenised", each)["text"] for each in case["documents"]}
        right = sorted(found, key=str) == sorted(expected, key=str) and texts == {
            d["text"] for d in documents
        }
        print("ok   " if right else "WRONG", f"{case['file']}: {len(found)} reviews of {len(expected)}")
        yield right


def _reviews_that_the_file_holds(case: dict[str, Any]) -> Iterator[tuple[str, str | None, list[Any]]]:
    for each in case["documents"]:
        held = each.get("tokenised", each)
        spans = sorted((span["start"], span["end"], span["label"]) for span in held["spans"])
        if "tokenised" in each:  # CoNLL has neither annotator nor status
            yield held["text"], None, spans
        elif "member" in each:  # doccano has no status, so spans are the only sign of a review
            yield from [(held["text"], f"doccano {each['annotator']}", spans)] if spans else []
        elif each["status"] == "reviewed":
            yield held["text"], f"Label Studio {each['annotator']}", spans


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    timing = commands.add_parser("time")
    timing.add_argument("--documents", type=int, nargs="+", default=[10_000, 100_000])
    names = [*(name for name, writer in WRITERS.items() if not writer.of_fields), *ONLY_READ]
    timing.add_argument("--only", nargs="+", choices=names, default=names)
    commands.add_parser("check").add_argument("folder", type=Path)
    arguments = parser.parse_args()
    if arguments.command == "time":
        time_all(arguments.only, arguments.documents)
    else:
        folder = arguments.folder
        sys.exit(not all([*check_counts(folder / "formats"), *check_spans(folder / "peers/exports")]))


if __name__ == "__main__":
    main()
