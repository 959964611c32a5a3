import io
import random
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image, ImageDraw

from spanloop import limits
from spanloop.errors import InputError
from spanloop.formats.records import Record, Refusal
from spanloop.pdfs import engine
from spanloop.pdfs.pages import placed_words
from tests.pdf_files import drawn, locked_pdf, make_pdf, scanned, stream
from tests.services import need

LETTER = "Dear Ms Ortiz,\nthe agreement between us was signed in Oslo\nand the total is 1,250.00 (net)."


def words_of(record, number=1):
    placed = placed_words(record.pdf.pages[number - 1], len(record.text))
    return {record.text[word["start"] : word["end"]]: word["box"] for word in placed}


def picture_of(content, width=600):
    with engine.opened(lambda: content) as pdf:
        return Image.open(io.BytesIO(pdf.picture(1, width))).convert("L")


def test_a_pdf_is_one_document_whose_pages_cut_its_text(read):
    [record] = read(make_pdf(LETTER, "", "Zoë signed a non-\ndisclosure deal"), "2019/deal.pdf")
    assert record.text == f"{LETTER}\n\nZoë signed a non-\ndisclosure deal"
    assert [record.text[page.start : page.end] for page in record.pdf.pages][:2] == [LETTER, ""]
    assert record.meta == {"file": "deal.pdf", "folder": "2019"}
    assert record.warnings == ["there is no text on page 2."]
    assert list(words_of(record, 3)) == ["Zoë", "signed", "a", "non", "-", "disclosure", "deal"]


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
@pytest.mark.parametrize("crop", [b"", b"/CropBox [40 300 500 780]"])
def test_the_boxes_of_words_cover_their_ink_however_the_page_is_turned_and_cropped(read, turn, crop):
    content = make_pdf(LETTER, page_keys=b"/Rotate %d %s" % (turn, crop))
    [record] = read(content, "a.pdf")
    picture = picture_of(content)
    for word in placed_words(record.pdf.pages[0], len(record.text)):
        left, top, right, bottom = (
            share * size for share, size in zip(word["box"], picture.size * 2, strict=True)
        )
        assert (right - left) * (bottom - top) < 2500
        ImageDraw.Draw(picture).rectangle((left - 1, top - 1, right + 1, bottom + 1), 255)
    assert picture_of(content).getextrema()[0] < 100
    assert picture.getextrema()[0] > 200


def test_a_character_past_the_basic_plane_moves_no_offset(read):
    mapping = b"begincmap 1 begincodespacerange <00> <FF> endcodespacerange "
    mapping += b"1 beginbfchar <24> <D83DDE00> endbfchar endcmap"
    [record] = read(make_pdf("Hi $ Oslo", extra=[stream(mapping)], font_keys=b"/ToUnicode 4 0 R"), "a.pdf")
    assert record.text == "Hi 😀 Oslo"
    assert words_of(record)["Oslo"] == words_of(read(make_pdf("Hi $ Oslo"), "a.pdf")[0])["Oslo"]


@pytest.mark.parametrize("kind", [b"/Widget /FT /Tx /T (name) /V (Ada Byron)", b"/FreeText"])
def test_what_was_typed_onto_a_page_follows_its_question_and_columns_stay_apart(read, kind):
    typed = b"<< /Type /Annot /Subtype %s /F 4 /Rect [150 716 300 732] /AP << /N 5 0 R >> >>" % kind
    look = stream(
        drawn("Ada Byron", 2, 4), b"/Subtype /Form /BBox [0 0 150 16] /Resources << /Font << /F1 3 0 R >> >>"
    )
    form = make_pdf(
        drawn("Name:\nCity: Oslo") + b" " + drawn("The fee is\nten pounds.", x=320),
        page_keys=b"/Annots [4 0 R]",
        catalog_keys=b"/AcroForm << /Fields [4 0 R] >>" if b"Widget" in kind else b"",
        extra=[typed, look],
    )
    assert read(form, "form.pdf")[0].text == "Name:\nAda Byron\nCity: Oslo\nThe fee is\nten pounds."


def test_pdfs_that_cannot_be_read_are_refused_by_name_and_the_others_are_read(read, monkeypatch):
    monkeypatch.setattr(limits, "PDF_BYTES", 2_000_000)
    good = make_pdf(LETTER)
    files = {
        "a.pdf": (locked_pdf(), "encrypted"),
        "b.pdf": (good[:200], "damaged"),
        "c.pdf": (b"<html>404</html>", "is no PDF"),
        "d.pdf": (b"", "empty"),
        "e.pdf": (make_pdf(""), "no page of this PDF has text"),
        "f.pdf": (make_pdf(*["x"] * (limits.PDF_PAGES + 1)), "2,001 pages, over 2,000"),
        "g.pdf": (good + bytes(2_000_000), "is over 2 MB"),
    }
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        for name, (content, _) in {**files, "z.PDF": (good, "")}.items():
            packed.writestr(name, content)
    *refusals, record = read(archive.getvalue(), "all.zip")
    assert record.text == LETTER
    for refusal, (name, (_, cause)) in zip(refusals, files.items(), strict=True):
        assert isinstance(refusal, Refusal)
        assert refusal.place == f"all.zip/{name}"
        assert cause in refusal.cause


def test_any_damage_gives_a_record_or_a_refusal(reader):
    chance, good = random.Random(0), make_pdf(LETTER, LETTER)
    files = {}
    for number in range(150):
        damaged = bytearray(good)
        for _ in range(chance.randint(1, 12)):
            damaged[chance.randrange(len(damaged))] = chance.choice(b"0179 -/<>()[]\0\xff")
        files[f"{number}.pdf"] = bytes(damaged)
    items = list(reader(files))
    assert len(items) == len(files)
    assert {type(item) for item in items} == {Record, Refusal}


def test_a_process_that_dies_costs_only_the_file_that_it_was_reading(read):
    content = make_pdf(LETTER)
    with engine.opened(lambda: content) as pdf:
        pdf._process.kill()
        with pytest.raises(InputError, match="page 1 of this PDF is damaged"):
            pdf.text(1)
    assert read(content, "a.pdf")[0].text == LETTER


def test_threads_never_get_each_others_pages():
    def first_page(number):
        with engine.opened(lambda: make_pdf(f"File {number % 7}"), number % 7) as pdf:
            return pdf.text(1).text

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(first_page, range(100))) == [f"File {number % 7}" for number in range(100)]


def test_a_scanned_page_goes_through_tesseract(read):
    need("tesseract")
    content = make_pdf("Cover", LETTER)
    [typed], [record] = read(content, "a.pdf"), read(scanned(content, [2]), "a.pdf")
    assert record.text == typed.text
    assert [page.reading for page in record.pdf.pages] == ["text", "ocr"]
    assert words_of(record, 2)["agreement"] == pytest.approx(words_of(typed, 2)["agreement"], abs=0.01)
    assert not record.warnings
    [refusal] = read(scanned(content), "a.pdf", ocr_language="eng+klingon")
    assert "Tesseract has no language 'klingon'" in refusal.cause


def test_without_tesseract_scanned_pages_are_named(read, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    [record] = read(scanned(make_pdf("One", "Two", "Three", "Four", "Five"), [2, 3, 5]), "a.pdf")
    assert record.text == "One\n\nFour"
    assert record.warnings[0].startswith("no text could be read on scanned pages 2–3, 5. Install Tesseract")
    [refusal] = read(scanned(make_pdf("One")), "a.pdf")
    assert "no page of this PDF has text. Install Tesseract" in refusal.cause


def test_a_superscript_stays_in_its_line(read):
    parts = [
        ("May 31", 72, 720, 11),
        ("st", 108.2, 725, 7),
        ("2019 costs 12", 117, 720, 11),
        ("50", 186, 725, 7),
    ]
    [record] = read(make_pdf(b" ".join(drawn(*part) for part in parts)), "a.pdf")
    assert record.text == "May 31st 2019 costs 12 50"
