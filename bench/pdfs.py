"""Time the import of long PDFs, and take real ones through import, prediction and preview.

python -m bench.pdfs long [--source FOLDER_OF_PDFS]
python -m bench.pdfs through FOLDER_OF_PDFS TRAIN.jsonl
"""

import argparse
import io
import json
import random
import resource
import tempfile
import time
import urllib.request
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import pypdfium2

from tests.installation import Installation
from tests.pdf_files import drawn, make_pdf, scanned

PAGES = 500
SCANNED_PAGES = 5
SENTENCE = "the party shall keep all information of 2019 confidential, and disclose it (only) to Acme Inc."


def small_print(pages):
    """70 lines of 15 words a page."""
    chance = random.Random(0)
    texts = (
        "\n".join(" ".join(chance.choices(SENTENCE.split(), k=15)) for _ in range(70)) for _ in range(pages)
    )
    return make_pdf(*(drawn(text, y=750, size=9, leading=10) for text in texts))


def joined(folder):
    """The pages of real PDFs, over and over."""
    sources = [pypdfium2.PdfDocument(path) for path in sorted(folder.glob("*.pdf"))]
    result = pypdfium2.PdfDocument.new()
    for source, index in islice(
        cycle((each, index) for each in sources for index in range(len(each))), PAGES
    ):
        result.import_pages(source, [index])
    saved = io.BytesIO()
    result.save(saved)
    return saved.getvalue()


def time_imports(installation, source):
    cases = {f"{PAGES} pages of small print": small_print(PAGES)}
    if source:
        cases[f"{PAGES} pages from {source.name}"] = joined(source)
    cases[f"{SCANNED_PAGES} scanned pages of small print"] = scanned(small_print(SCANNED_PAGES), range(PAGES))
    installation.import_records("warm", [{"text": "This makes the database."}])
    for number, (title, content) in enumerate(cases.items()):
        (installation.folder / "long.pdf").write_bytes(content)
        started = time.monotonic()
        installation.run("import", f"long-{number}", "long.pdf")
        seconds = time.monotonic() - started
        [document] = installation.export(f"long-{number}", "--all")
        print(f"{title}: {len(document['text']):,} characters in {seconds:.1f} s")
    print(f"Largest process: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024:.0f} MB")


def go_through(installation, folder, train):
    """The PDFs' own documents are left out of training. `expected.jsonl` beside them holds their values."""
    expected = {
        row["file"]: row for row in map(json.loads, (folder / "expected.jsonl").read_text().splitlines())
    }
    theirs = {row["id"] for row in expected.values()}
    records = [record for record in map(json.loads, train.open()) if record["id"] not in theirs]
    installation.import_records("contracts", records, "--missing-absent")
    installation.run("train", "contracts")
    print(installation.run("import", "known", folder, "--missing-absent").stdout)

    pdfs = sorted(folder.glob("*.pdf"))
    predicted = installation.run("predict", "contracts", *pdfs).stdout.splitlines()
    answered = sum(bool(json.loads(line)["fields"]) for line in predicted)
    print(f"Answered: {answered} of {len(pdfs)} PDFs, by a model trained on {len(records)} other documents")
    print(installation.run("evaluate", "contracts", folder, "--missing-absent").stdout)

    installation.run("user", "add", "bench", "--role", "admin")
    token = installation.run("token", "bench").stdout.strip()
    installation.environment["SPANLOOP_RETRAIN_AFTER_REVIEWS"] = "1000000"
    installation.environment["SPANLOOP_RETRAIN_EVERY_SECONDS"] = "1000000"
    installation.serve()
    seconds = []
    for document in installation.api(token, "/projects/known/documents")["items"]:
        path = f"/projects/known/documents/{document['document']}/pages"
        for page in installation.api(token, path)["pages"]:
            url = f"{installation.url}/api{path}/{page['number']}/image"
            started = time.monotonic()
            with urllib.request.urlopen(
                urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"})
            ) as picture:
                assert picture.read().startswith(b"RIFF")
            seconds.append(time.monotonic() - started)
    print(f"Previewed {len(seconds)} pages, in a median of {1000 * median(seconds):.0f} ms each")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    cases = parser.add_subparsers(dest="case", required=True)
    cases.add_parser("long").add_argument("--source", type=Path)
    through = cases.add_parser("through")
    through.add_argument("folder", type=Path)
    through.add_argument("train", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        installation = Installation(home)
        try:
            if given.case == "long":
                time_imports(installation, given.source)
            else:
                go_through(installation, given.folder.resolve(), given.train)
        finally:
            installation.close()
