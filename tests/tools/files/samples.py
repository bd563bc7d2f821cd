"""Builds small PDF and XLSX files."""

import io
import random

import openpyxl
from PIL import Image


def pdf(*pages, encrypted=False):
    return drawn_pdf(*(at(72, 720, text) if text else "" for text in pages), encrypted=encrypted)


def at(x, y, text, font="F1"):
    return f"BT /{font} 12 Tf {x} {y} Td ({text}) Tj ET\n"


def drawn_pdf(*streams, annotations=(), letters=(), catalog="", encrypted=False):
    """The font F2 draws `letters` for a, b, c and so on. F3 does not say what it draws."""
    helvetica = "/Type /Font /Subtype /Type1 /BaseFont /Helvetica"
    details = "/CIDSystemInfo << /Registry (Adobe) /Ordering (Identity) /Supplement 0 >>"
    glyphs = f"<< /Type /Font /Subtype /CIDFontType2 /BaseFont /Arial {details} >>"
    unknown = (
        f"/Type /Font /Subtype /Type0 /BaseFont /Arial /Encoding /Identity-H /DescendantFonts [{glyphs}]"
    )
    font = (
        f"<< /Font << /F1 << {helvetica} >> /F2 << {helvetica} /ToUnicode 3 0 R >> /F3 << {unknown} >> >> >>"
    )
    pairs = " ".join(f"<{97 + i:x}> <{letter.encode('utf-16-be').hex()}>" for i, letter in enumerate(letters))
    mapping = f"begincmap {len(letters)} beginbfchar {pairs} endbfchar endcmap"
    first = 4 + len(annotations)
    kids = " ".join(f"{first + 2 * index} 0 R" for index in range(len(streams)))
    references = " ".join(f"{number} 0 R" for number in range(4, first))
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {catalog} >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(streams)} >>",
        f"<< /Length {len(mapping)} >>\nstream\n{mapping}\nendstream",
        *(f"<< /Type /Annot {annotation} >>" for annotation in annotations),
    ]
    for stream in streams:
        page = f"/Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources {font} /Annots [{references}]"
        objects.append(f"<< {page} /Contents {len(objects) + 2} 0 R >>")
        objects.append(f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream")
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >>"
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R {lock if encrypted else ''} >>"
    return f"{body}{table}{trailer}\nstartxref\n{len(body)}\n%%EOF\n".encode()


def xlsx(sheets, edit=lambda book: None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    edit(book)
    output = io.BytesIO()
    book.save(output)
    return output.getvalue()


def saved(image, kind, **options):
    output = io.BytesIO()
    image.save(output, kind, **options)
    return output.getvalue()


def noise(width, height):
    return Image.frombytes("RGB", (width, height), random.Random(1).randbytes(width * height * 3))
