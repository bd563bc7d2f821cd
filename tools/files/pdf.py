"""Extracts a PDF's text. Runs in a child process, since PDFium is native code and not thread-safe."""

import pypdfium2  # type: ignore[import-untyped, unused-ignore]

from bot.common.errors import Refused
from tools.files import limits

_LOCKED = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
_NO_TEXT = "(No text on this page: it is blank or a picture.)"


def pdf_text(data: bytes) -> str:
    try:
        document = pypdfium2.PdfDocument(data)
        if len(document) > limits.PDF_PAGES:
            raise Refused(f"The PDF has {len(document):,} pages, and the limit is {limits.PDF_PAGES:,}.")
        pages = [_page_text(page) for page in document]
    except pypdfium2.PdfiumError as error:
        if error.err_code in _LOCKED:
            raise Refused("The PDF is encrypted. Save a copy without the password.") from None
        raise Refused("The PDF is damaged, or is not a PDF.") from None
    if not any(pages):
        raise Refused("The PDF holds no text, so it is probably a scan. Run text recognition (OCR) on it.")
    if len(pages) > 1:
        pages = [f"[Page {number}]\n{text or _NO_TEXT}" for number, text in enumerate(pages, 1)]
    return "\n\n".join(pages)


def _page_text(page: pypdfium2.PdfPage) -> str:
    text: str = page.get_textpage().get_text_bounded()
    page.close()
    # PDFium marks a hyphen at the end of a line with one of these two characters.
    return text.replace("\r\n", "\n").replace("\x02", "-").replace("\ufffe", "-").strip()
