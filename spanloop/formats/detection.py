"""Telling a file's format from its content. Its name only decides what the content leaves open."""

import re
import zlib
from contextlib import suppress

from spanloop.errors import InputError
from spanloop.formats import brat, conll, delimited, plain, pubtator
from spanloop.formats.input_file import InputFile
from spanloop.formats.unpacking import ZIP_STARTS

_UNREAD = {
    rb"\xd0\xcf\x11\xe0": "this is an old Office file, or has a password. Save it as .xlsx, CSV or text.",
    rb"\x80[\x02-\x05]": "this is a Python pickle, which could run code. Save the data as JSON.",
    rb"(?s).{257}ustar[\0 ]|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": (
        "of archives, only zip, gzip, bzip2 and xz can be read. Unpack it, or zip its files."
    ),
    rb"ARROW1|\xff\xff\xff\xff": "this is an Arrow file. Save it as Parquet (`to_parquet`).",
}
_BY_SUFFIX = {
    **dict.fromkeys([".conll", ".conllu", ".iob", ".iob2", ".bio"], "conll"),
    **dict.fromkeys([".csv", ".tsv"], "csv"),
    ".pubtator": "pubtator",
    ".ann": "brat",
}
_BINARY_BY_SUFFIX = {".xlsx": "excel", ".parquet": "parquet", ".spacy": "spacy"}
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_LONG_CUT_STRING = r'"(?:[^"\\\n]|\\.){10000,}+\\?\Z'  # a first text that is longer than the opening
_JSON = re.compile(
    rf"(?:\[\s*)?\{{\s*{_STRING}\s*:|\[\s*(?:\[\s*)?(?:{_STRING}\s*[,\]]|{_LONG_CUT_STRING})|\[\s*\]\s*$"
)
_PAIR_ON_A_LINE = re.compile(rf"\[ *{_STRING} *, *\{{")
_OBJECT_OVER_LINES = re.compile(r'\{(?:[^\r\n]*[^}\s])?[ \t]*[\r\n]\s*+(?!\{\s*"|$)')
_UTF_16 = re.compile(r"\0?(?:[^\0]\0){2}")
_MARKUP = re.compile(r"<\?xml|<!doctype|<html|\{\\rtf", re.IGNORECASE)


def detect(file: InputFile) -> str:
    if file.annotated_text:
        return "brat"
    if file.head.lstrip().startswith(b"%PDF-") or file.suffix == ".pdf":
        return "pdf"
    if binary := _binary_format(file.head):
        return binary
    opening = file.opening.lstrip()
    if _UTF_16.match(opening):
        raise InputError(plain.NOT_TEXT)
    if _JSON.match(opening) or (opening.startswith(("{", "[")) and file.suffix in _JSON_SUFFIXES):
        return _json_layout(opening)
    prose = file.suffix in (".txt", ".text", ".md")
    if opening.startswith("```") and not prose:
        raise InputError("it begins with a Markdown code fence (```). Remove that line and the closing one.")
    if file.holds_values:
        return _BINARY_BY_SUFFIX.get(file.suffix, "csv")
    if pubtator.TITLE.match(opening):
        return "pubtator"
    if brat.SPAN.match(opening):
        return "brat"
    if conll.resembles(file):
        return "conll"
    if file.suffix in _JSON_SUFFIXES:
        return "jsonl"
    if file.suffix in _BY_SUFFIX:
        return _BY_SUFFIX[file.suffix]
    if not file.options.lines and delimited.resembles(file, named_as_prose=prose):
        return "csv"
    if _MARKUP.match(opening) and not prose:
        raise InputError("XML, HTML and RTF can't be read. To label the markup as it is, use --format text.")
    return _BINARY_BY_SUFFIX.get(file.suffix, "text")


def _binary_format(head: bytes) -> str | None:
    if head.startswith(ZIP_STARTS):  # any other archive has been unpacked by now
        return "excel"
    if head.startswith(b"PAR1\x15"):
        return "parquet"
    with suppress(zlib.error):
        if b"attrs" in zlib.decompressobj().decompress(head, 64):
            return "spacy"
    for start, cause in _UNREAD.items():
        if re.match(start, head):
            raise InputError(cause)
    return None


def _json_layout(opening: str) -> str:
    if opening.startswith("["):
        return "jsonl" if _PAIR_ON_A_LINE.match(opening) else "json"
    return "json" if _OBJECT_OVER_LINES.match(opening) else "jsonl"
