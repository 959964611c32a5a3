"""Time the annotation screen in Chromium, against a real server in a throwaway home.

    python -m bench.screen [--documents 100000]

Each time runs from the input event, or the start of the navigation, until the frame that shows the result
has been rendered.
"""

import argparse
import os
import platform
import random
import shutil
import statistics
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright

from tests.browser.screen import Screen
from tests.installation import Installation
from tests.projects import is_held_out
from tests.travel import write_jsonl

STATIC = Path(__file__).parent.parent / "static"
LABELS = ("Person", "Place", "Company", "Product")
LONG_CHARACTERS = 100_000
LONG_SPANS = 2_000
SUBMITS = 100
OPENINGS = 10
ADDITIONS = 30

# A message posted from an animation frame's callback arrives once that frame has been rendered.
STOPWATCH = """
const rendered = () => new Promise((resolve) => requestAnimationFrame(() => {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = () => resolve(performance.now());
  port2.postMessage(null);
}));
window.whenShown = (test) => new Promise((resolve, reject) => {
  setTimeout(() => reject(new Error("Nothing appeared.")), 20000);
  const observer = new MutationObserver(() => {
    if (!test()) return;
    observer.disconnect();
    resolve(rendered());
  });
  observer.observe(document, { childList: true, subtree: true });
});
window.opened = whenShown(() => document.querySelector("#overlay .tag"));
for (const type of ["keydown", "pointerup"]) {
  addEventListener(type, (event) => { window.lastInput = event.timeStamp; }, true);
}
"""
AWAIT_OTHER_TEXT = """() => {
  const text = document.getElementById("text"), before = text.textContent;
  window.shown = whenShown(() => text.textContent !== before);
}"""
AWAIT_SPAN = """(start) => {
  window.shown = whenShown(() => document.querySelector(`.span.confirmed[data-start="${start}"]`));
}"""
ELAPSED = "async () => (await shown) - lastInput"


def invented_words(chance: random.Random) -> Iterator[str]:
    while True:
        syllables = (
            chance.choice("bdfgklmnprstv") + chance.choice("aeiou") for _ in range(chance.randint(1, 4))
        )
        yield "".join(syllables)


def suggested_record(chance: random.Random, characters: int, spans: int, words_a_line: int) -> dict[str, Any]:
    """A text with suggestions on evenly spread words."""
    text, places = "", []
    for word in invented_words(chance):
        if len(text) >= characters:
            break
        places.append((len(text), len(text) + len(word)))
        text += word + (" " if len(places) % words_a_line else "\n")
    chosen = [places[number * len(places) // spans] for number in range(spans)]
    suggestions = [
        {"start": start, "end": end, "label": chance.choice(LABELS), "confidence": chance.uniform(0.4, 1)}
        for start, end in chosen
    ]
    return {"text": text, "spans": suggestions, "source": "model"}


def import_suggestions(installation: Installation, project: str, records: list[dict[str, Any]]) -> None:
    """They would teach a first model at once, and its training would take the browser's cores."""
    write_jsonl(installation.folder / "suggested.jsonl", records)
    installation.run("import", project, "suggested.jsonl")
    installation.run("source", "teach", project, "suggested.jsonl", "--off")


def time_submits(screen: Screen) -> list[float]:
    times = []
    for _ in range(SUBMITS):
        screen.page.evaluate(AWAIT_OTHER_TEXT)
        screen.press("Enter")
        times.append(screen.page.evaluate(ELAPSED))
        screen.settle()
    return times


def time_openings(page: Page, url: str) -> list[float]:
    times = []
    for _ in range(OPENINGS):
        page.goto("about:blank")
        page.goto(url)
        times.append(page.evaluate("opened"))
    return times


def time_additions(screen: Screen, record: dict[str, Any]) -> list[float]:
    """Drag over the word after a suggestion, at places all through the text."""
    times = []
    for suggestion in record["spans"][:: LONG_SPANS // ADDITIONS][:ADDITIONS]:
        start = suggestion["end"] + 1
        screen.page.evaluate(AWAIT_SPAN, start)
        screen.draw(start, start + 2)
        times.append(screen.page.evaluate(ELAPSED))
    return times


def report(what: str, times: list[float], required: int) -> None:
    print(f"| {what} | {statistics.median(times):.0f} ms | {max(times):.0f} ms | {required} ms |", flush=True)


def measure(installation: Installation, browser: Browser, documents: int) -> None:
    chance = random.Random(0)
    import_suggestions(
        installation, "sentences", [suggested_record(chance, 150, 2, 1000) for _ in range(documents)]
    )
    long_records = {}
    for project, words_a_line in (("paragraphs", 80), ("unbroken", LONG_CHARACTERS)):
        candidates = (suggested_record(chance, LONG_CHARACTERS, LONG_SPANS, words_a_line) for _ in count())
        long_records[project] = next(record for record in candidates if not is_held_out(record["text"]))
        import_suggestions(installation, project, [long_records[project]])

    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.add_init_script(STOPWATCH)
    page.goto(installation.serve())
    screen = Screen(page).open(f"{installation.url}/projects/sentences/annotate")
    size = sum(path.stat().st_size for path in [STATIC / "spanloop.css", *STATIC.glob("annotate/*.js")])

    print("| | median | slowest | required |\n| --- | --- | --- | --- |")
    report(f"submit to next document painted, {documents:,} documents", time_submits(screen), 30)
    for project, record in long_records.items():
        openings = time_openings(page, f"{installation.url}/projects/{project}/annotate")
        report(f"open {LONG_CHARACTERS:,} characters with {LONG_SPANS:,} spans, {project}", openings, 400)
        report("add one span there", time_additions(screen.settle(), record), 50)
    token = installation.run("token", "admin").stdout.strip()
    for project in "sentences", *long_records:
        if any(
            job["kind"] == "train" for job in installation.api(token, f"/projects/{project}/jobs")["items"]
        ):
            raise SystemExit(
                f"A model of {project} was trained meanwhile, so these are not the screen's times."
            )
    print(f"| JavaScript and CSS, not minified or compressed | {size / 1000:.0f} KB | | 150 KB |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--documents", type=int, default=100_000, help="sentences in the queue")
    documents = parser.parse_args().documents
    never = "1000000"
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        print(f"Chromium {browser.version}, {os.cpu_count()} cores, {platform.machine()}\n")
        installation = Installation(
            folder, SPANLOOP_RETRAIN_AFTER_REVIEWS=never, SPANLOOP_RETRAIN_EVERY_SECONDS=never
        )
        try:
            measure(installation, browser, documents)
        finally:
            installation.close()


if __name__ == "__main__":
    main()
