"""A made-up corpus that a pretrained encoder learns in seconds."""

import json
import random

from tests.projects import span

PEOPLE = [
    "Anna",
    "Omar",
    "Maria Silva",
    "John",
    "Priya",
    "Peter Novak",
    "Fatima",
    "Lucas",
    "Emma Berg",
    "David",
]
PLACES = ["Oslo", "Lima", "New York", "Cairo", "Tokyo", "Cape Town", "Madrid", "Sydney", "Dublin", "Nairobi"]
PATTERNS = [
    "PER flew to LOC on day {}.",
    "In LOC, PER bought {} postcards.",
    "PER has lived in LOC for {} weeks.",
    "The train from LOC was {} minutes late, said PER.",
    "Room {} is booked for PER and PER.",
    "It rained in LOC for {} hours.",
]


def travel_records(count, seed=0):
    chance = random.Random(seed)
    records = []
    for number in range(count):
        text, spans = chance.choice(PATTERNS).format(number + 2), []
        while found := [(text.index(label), label) for label in ("PER", "LOC") if label in text]:
            start, label = min(found)
            phrase = chance.choice(PEOPLE if label == "PER" else PLACES)
            text = text.replace(label, phrase, 1)
            spans.append(span(start, start + len(phrase), label))
        records.append({"id": f"{seed}-{number}", "text": text, "spans": spans, "meta": {}})
    return records


def unlabelled(records):
    return [{"id": record["id"], "text": record["text"]} for record in records]


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path
