"""PDFs made for tests, byte by byte, so that each word's place is known."""

import io

import pypdfium2

WIDTH, HEIGHT = 612, 792
LEFT, FIRST_LINE, LEADING = 72, 720, 14
_FONT = b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding %s >>"


def drawn(text, x=LEFT, y=FIRST_LINE, size=11, leading=LEADING):
    """A content stream that shows the lines of a text."""
    escaped = text.replace("\\", "\\\\").replace("(", "\\(").replace(")", "\\)")
    shown = " T* ".join(f"({line}) Tj" for line in escaped.split("\n"))
    return f"BT /F1 {size} Tf {leading} TL {x} {y} Td {shown} ET".encode("cp1252", "replace") if text else b""


def stream(content, keys=b""):
    return b"<< /Length %d %s >>\nstream\n%s\nendstream" % (len(content), keys, content)


def make_pdf(*pages, page_keys=b"", catalog_keys=b"", font_keys=b"", trailer_keys=b"", extra=()):
    """A page is a text or a content stream. The `extra` objects are numbered from 4."""
    first = 4 + len(extra)
    kids = b" ".join(b"%d 0 R" % (first + 2 * index) for index in range(len(pages)))
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R %s >>" % catalog_keys,
        b"<< /Type /Pages /Kids [%s] /Count %d /MediaBox [0 0 %d %d] >>" % (kids, len(pages), WIDTH, HEIGHT),
        _FONT % font_keys,
        *extra,
    ]
    for page in pages:
        keys = b"/Contents %d 0 R /Resources << /Font << /F1 3 0 R >> >> %s" % (len(objects) + 2, page_keys)
        objects += [
            b"<< /Type /Page /Parent 2 0 R %s >>" % keys,
            stream(drawn(page) if isinstance(page, str) else page),
        ]
    file, table = bytearray(b"%PDF-1.4\n"), b"0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(file)
        file += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    size = len(objects) + 1
    trailer = b"trailer\n<< /Size %d /Root 1 0 R %s >>\nstartxref\n%d\n%%%%EOF\n" % (
        size,
        trailer_keys,
        len(file),
    )
    return bytes(file + b"xref\n0 %d\n" % size + table + trailer)


def locked_pdf():
    """Its keys fit no password, the empty one included."""
    lock = b"<< /Filter /Standard /V 1 /R 2 /P -4 /O <%s> /U <%s> >>" % (b"ab" * 32, b"cd" * 32)
    return make_pdf("Secret", extra=[lock], trailer_keys=b"/Encrypt 4 0 R /ID [<00> <00>]")


def scanned(content, pages=(1,)):
    """The same PDF, with these pages replaced by pictures of themselves."""
    with pypdfium2.PdfDocument(content) as original, pypdfium2.PdfDocument.new() as result:
        for index, page in enumerate(original):
            if index + 1 not in pages:
                result.import_pages(original, [index])
                continue
            picture = io.BytesIO()
            page.render(200 / 72, grayscale=True).to_pil().save(picture, "PDF", resolution=200)
            with pypdfium2.PdfDocument(picture.getvalue()) as scan:
                result.import_pages(scan)
        saved = io.BytesIO()
        result.save(saved)
    return saved.getvalue()
