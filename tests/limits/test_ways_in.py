"""At and past the real limits, by every way in, in processes with capped memory and processor time."""

import gzip
import http.client
import io
import json
import re
from contextlib import closing
from pathlib import Path

import pytest
from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

from spanloop import limits
from tests.formats.samples import zipped
from tests.installation import Installation
from tests.pdf_files import make_pdf
from tests.projects import plain_texts, span
from tests.services import need, open_files, wait_for
from tests.travel import travel_records

LABELS = ["PER", "LOC", *(f"Kind {number}" for number in range(limits.LABELS - 2))]
BLANK_MEGABYTE = (b" " * 2**16 + b"\n") * 16
GIGABYTES_OF_X = gzip.compress(b"x" * 2**20) * 4000
PAST_A_LIMIT = {
    "spaces.gz": (
        gzip.compress(b'{"text": "a"}\n') + gzip.compress(BLANK_MEGABYTE) * 20_000,
        "unpacks to more",
    ),
    "spaces.zip": (zipped({"a.txt": BLANK_MEGABYTE * 100}), "unpacks to more than 200 times"),
    "line.gz": (GIGABYTES_OF_X, "a line is longer than 32,000,000"),
    "value.gz": (gzip.compress(b'[{"text": "') + GIGABYTES_OF_X, "value is longer than 32,000,000"),
    "deep.json": (b'[{"text": ' + b"[" * 10**6, "more than 200 levels deep"),
    "long.txt": ((b"word " * 199 + b"word\n") * 4001, "longer than 4,000,000"),
    "long.jsonl": (b'{"text": "' + b"x" * 4_000_001 + b'"}', "4,000,001 characters, over 4,000,000"),
    "id.jsonl": (b'{"text": "x", "id": "' + b"x" * 501 + b'"}', "longer than 500"),
    "nested.zip": (
        zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({"d.txt": "x"})})})}),
        "3 times",
    ),
    "pages.pdf": (make_pdf(*["x"] * (limits.PDF_PAGES + 1)), "2,001 pages, over"),
}


class Capped(Installation):
    def cap(self, megabytes):
        """For the processes started from now on, and each of their children."""
        caps = [f"--data={megabytes * 2**20}", "--cpu=60", "--nofile=256"]
        self.command = [need("prlimit"), *caps, *Installation(self.folder).command]

    def send(self, path, body=b"", **headers):
        """A POST to the API. Gives the status and the JSON."""
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(
                "POST", f"/api{path}", body, {"Authorization": f"Bearer {self.token}", **headers}
            )
            response = connection.getresponse()
            return response.status, json.loads(response.read())

    def send_form(self, path, contents, **fields):
        files = [FileStorage(io.BytesIO(content), name) for name, content in contents.items()]
        boundary, body = encode_multipart({"files": files, **fields})
        return self.send(path, body, Content_Type=f"multipart/form-data; boundary={boundary}")

    def peak_megabytes(self):
        """The web process's, since this was last asked."""
        process = Path(f"/proc/{self.server.pid}")
        peak = int(re.search(r"VmHWM:\s+(\d+)", (process / "status").read_text())[1]) / 1024
        (process / "clear_refs").write_text("5")
        return peak


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    """Serves the project `full`, which has as many labels as it may, and a model of them."""
    never = "1000000"
    capped = Capped(
        tmp_path_factory.mktemp("capped"),
        SPANLOOP_TRAIN_SECONDS="1",
        SPANLOOP_RETRAIN_AFTER_REVIEWS=never,
        SPANLOOP_RETRAIN_EVERY_SECONDS=never,
        OMP_NUM_THREADS="1",
    )
    for name, (content, _) in PAST_A_LIMIT.items():
        (capped.folder / name).write_bytes(content)
    capped.cap(2500)  # torch reserves much that it never touches
    capped.import_records("full", travel_records(8), "--labels", ",".join(LABELS))
    capped.run("train", "full")
    capped.serve()
    capped.token = capped.run("token", "admin").stdout.strip()
    yield capped
    capped.close()


def assert_each_is_refused(told):
    for name, (_, cause) in PAST_A_LIMIT.items():
        if not name.endswith(".pdf"):  # those are only left out, which is told when an import succeeds
            assert re.search(rf"{re.escape(name)}.*{cause}", told), name


def test_the_import_command_names_each_file_that_is_past_a_limit(tmp_path, capped):
    small = Capped(tmp_path)
    small.cap(500)
    result = small.run("import", "p", *(capped.folder / name for name in PAST_A_LIMIT), check=False)
    assert result.returncode == 1
    assert_each_is_refused(result.stderr)


def test_so_does_an_upload_and_it_adds_nothing(capped):
    _, job = capped.send_form(
        "/projects/full/imports", {name: each[0] for name, each in PAST_A_LIMIT.items()}
    )
    wait_for(lambda: capped.api(capped.token, f"/projects/full/jobs/{job['id']}")["state"] == "failed")
    assert_each_is_refused(capped.api(capped.token, f"/projects/full/jobs/{job['id']}")["error"])
    assert capped.api(capped.token, "/projects/full/progress")["documents"] == 8


def test_the_predict_command_refuses_too(capped):
    result = capped.run("predict", "full", "line.gz", check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert PAST_A_LIMIT["line.gz"][1] in result.stderr


def test_try_it_refuses_each_and_then_answers_with_all_the_labels(capped):
    files = PAST_A_LIMIT | {"pages.pdf": (make_pdf(*["x"] * (limits.TRIED_PAGES + 1)), "101 pages, over 100")}
    del files["spaces.gz"]  # it holds a document before it goes past the limit
    for name, (content, cause) in files.items():
        status, answer = capped.send(f"/projects/full/predict/file?name={name}", content)
        assert (status, cause in answer["error"]["message"]) == (400, True), answer
    status, answer = capped.send("/projects/full/predict/file", b"Ada flew to Oslo.")
    assert (status, answer["text"], answer["model"]) == (200, "Ada flew to Oslo.", 1)


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("predict", {"texts": ["x" * 2_000_001] * 2}, 400, "at most 4,000,000 characters"),
        ("predict", {"texts": ["x"] * 10_001}, 400, "at most 10000 items"),
        ("predict", b'{"texts": ' + b"[" * 10**6, 400, "recursion limit"),
        ("predict/file", b"x" * (limits.REQUEST_BYTES + 1), 413, "32 MB"),
        ("reviews", {"document": 1, "spans": [{}] * 500_000}, 400, "spans.0.start"),
        ("labels", {"name": "One more"}, 400, "at most 500"),
    ],
    ids=range(6),
)
def test_a_request_past_a_limit_is_refused_in_little_memory(capped, path, body, status, cause):
    capped.peak_megabytes()
    answered, answer = capped.send(f"/projects/full/{path}", body)
    assert (answered, cause in answer["error"]["message"]) == (status, True), answer
    assert capped.peak_megabytes() < 200


@pytest.mark.parametrize("headers", [{}, {"Expect": "100-continue"}], ids=["plain", "as curl sends it"])
def test_too_large_an_upload_is_refused_before_its_body_is_sent(capped, headers):
    status, answer = capped.send(
        "/projects/full/imports", Content_Length=str(limits.UPLOAD_BYTES + 1), **headers
    )
    assert (status, answer["error"]["code"]) == (413, "too_large")
    assert "2 GB" in answer["error"]["message"]


@pytest.mark.parametrize("chunked", [False, True], ids=["with a length", "chunked"])
@pytest.mark.parametrize(
    ("path", "is_known", "status", "kept_megabytes"),
    [
        ("/api/projects/full/imports", False, 401, 0),
        ("/sign-in", False, 413, 0),
        ("/api/projects/none/imports", True, 404, 0),
        ("/api/projects/full/reviews", True, 413, 0),
        ("/api/projects/full/imports?stray=1", True, 400, 50),
    ],
)
def test_a_body_reaches_the_disk_only_if_its_sender_may_send_it(
    capped, path, is_known, status, kept_megabytes, chunked
):
    kept = []

    def megabytes():
        yield from [bytes(2**20)] * 99
        # By now the server has read all but what the system's buffers hold.
        unnamed = (each.st_size for each in open_files(capped.server) if not each.st_nlink)
        kept.append(max(unnamed, default=0) // 2**20)
        yield bytes(2**20)

    headers = {
        "Authorization": f"Bearer {capped.token if is_known else 'unknown'}",
        "Content-Type": "application/x-www-form-urlencoded",
    }
    with closing(http.client.HTTPConnection("127.0.0.1", capped.port, timeout=60)) as connection:
        connection.request(
            "POST", path, megabytes(), headers | ({} if chunked else {"Content-Length": 100 << 20})
        )
        assert connection.getresponse().status == status
    assert min(kept[0], 50) == kept_megabytes


def test_too_many_files_are_refused(capped):
    files = {f"{number}.txt": b"x" for number in range(limits.FORM_PARTS + 1)}
    status, answer = capped.send_form("/projects/full/imports", files)
    assert (status, "9,990 files" in answer["error"]["message"]) == (413, True)


def test_many_files_of_a_form_take_neither_memory_nor_descriptors(capped):
    small, large = bytes(450_000), bytes(520_000)  # on either side of where werkzeug would turn to the disk
    files = {f"{number}.txt": large if number % 2 else small for number in range(560)}
    capped.peak_megabytes()
    # A stray field is refused once the form has been read, which spares the test an import.
    _, answer = capped.send_form("/projects/full/imports", files, stray="1")
    assert "'stray'" in answer["error"]["message"]
    assert capped.peak_megabytes() < 200


def test_a_document_of_very_many_spans_opens_after_half_of_them_are_confirmed(capped):
    (text,) = plain_texts(1, pattern="a " * 60_000 + "{}")
    spans = [span(start, start + 1, "PER") for start in range(0, 120_000, 2)]
    # With a review in the same import, its suggestions teach no model.
    records = [{"text": text, "spans": spans, "source": "model"}, {"text": "b", "spans": []}]
    capped.import_records("dense", records)
    first = capped.api(capped.token, "/projects/dense/documents?limit=1")["items"][0]
    review = {"document": first["document"], "spans": spans[::2], "coverage": []}
    capped.api(capped.token, "/projects/dense/reviews", review)
    assert len(capped.api(capped.token, "/projects/dense/next", {})["suggestions"]) == len(spans)


def test_a_document_of_two_million_characters_opens_and_is_saved_in_little_memory(capped):
    (text,) = plain_texts(1, pattern=" ".join(f"Ada {number:06}" for number in range(182_000)) + "{}")
    capped.import_records("long", [{"text": text}], "--labels", "PER")
    capped.stop_server()  # it keeps some of the memory that other tests have made it take
    capped.serve()
    view = capped.api(capped.token, "/projects/long/next", {})
    spans = [span(start, start + 3, "PER") for start in range(0, len(text) - 20, 110)]
    capped.api(capped.token, "/projects/long/reviews", {"document": view["document"], "spans": spans})
    assert capped.peak_megabytes() < 170
