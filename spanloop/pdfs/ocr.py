"""Reading a picture of a page with Tesseract."""

import os
import shutil
import subprocess

from spanloop import limits
from spanloop.errors import InputError
from spanloop.pdfs.pages import SCALE, Word

_PAGE_ROW, _WORD_ROW = "1", "5"


def is_installed() -> bool:
    return shutil.which("tesseract") is not None


def check_language(language: str) -> None:
    """Of `eng+deu`, Tesseract would use the one that it has and carry on."""
    installed = _run("--list-langs").splitlines()[1:]
    for name in language.split("+"):
        if name not in installed:
            raise InputError(
                f"it has scanned pages, and Tesseract has no language {name!r}. Install it, or choose from: "
                f"{', '.join(sorted(set(installed) - {'osd'}))} (--ocr-language, or on the upload page)."
            )


def read(picture: bytes, language: str) -> tuple[str, list[Word]]:
    """Layout mode 1 also finds out which way up the page was scanned."""
    table = _run("stdin", "stdout", "-l", language, "--psm", "1", "--dpi", "300", "tsv", given=picture)
    text, last_line = "", None
    words: list[Word] = []
    across = down = 1.0
    for row in table.split("\n")[1:-1]:
        level, _, *line, _, left, top, width, height, _, word = row.split("\t", 11)
        if level == _PAGE_ROW:
            across, down = SCALE / int(width), SCALE / int(height)
        elif level == _WORD_ROW and (word := word.strip()):
            text += " " if line == last_line else "\n" if text else ""
            last_line = line
            x, y = int(left), int(top)
            edges = x * across, y * down, (x + int(width)) * across, (y + int(height)) * down
            x0, y0, x1, y1 = map(round, edges)
            words.append((len(text), len(text) + len(word), x0, y0, x1, y1))
            text += word
    return text, words


def _run(*arguments: str, given: bytes = b"") -> str:
    try:
        return subprocess.run(
            ["tesseract", *arguments],
            input=given,
            capture_output=True,
            check=True,
            timeout=limits.OCR_PAGE_SECONDS,
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},  # its threads cost more than they gain
        ).stdout.decode(errors="replace")
    except subprocess.TimeoutExpired:
        raise InputError(
            f"Tesseract took over {limits.OCR_PAGE_SECONDS} seconds on one page. Scan it again more cleanly."
        ) from None
    except subprocess.CalledProcessError as error:
        cause = " ".join(error.stderr.decode(errors="replace").split())[-200:]
        raise InputError(f"Tesseract failed on a scanned page ({cause!r}). Check its installation.") from None
