"""Reads what was filled in on a PDF's pages, which is no part of their text."""

import ctypes
import re
from collections.abc import Callable, Iterator
from typing import Any, Self

import pypdfium2  # type: ignore[import-untyped, unused-ignore]
from pypdfium2 import raw

from bot.common.errors import Refused
from tools.files.markdown import shorten
from tools.files.pdf_words import Box

_FILLED_IN = (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT)
_CHOICES = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_ONLY_A_TICK = re.compile(r"yes|on|true|\d*", re.IGNORECASE)
_LONGEST_NAME = 80


class Form:
    """Opens PDFium's form module itself: pypdfium2 skips it for merged files, which keep only the fields."""

    def __init__(self, document: pypdfium2.PdfDocument) -> None:
        if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
            raise Refused("The PDF is an XFA form, which cannot be read. Print it to a new PDF.")
        self._callbacks = raw.FPDF_FORMFILLINFO(version=2)  # must outlive the handle
        self._handle = raw.FPDFDOC_InitFormFillEnvironment(document, self._callbacks)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        raw.FPDFDOC_ExitFormFillEnvironment(self._handle)

    def entries(self, page: pypdfium2.PdfPage) -> Iterator[tuple[str, Box]]:
        """Each field as `[name: value]`, and each note typed onto the page, with its place."""
        annotations = [raw.FPDFPage_GetAnnot(page, i) for i in range(raw.FPDFPage_GetAnnotCount(page))]
        if filled := [each for each in annotations if raw.FPDFAnnot_GetSubtype(each) in _FILLED_IN]:
            raw.FORM_OnAfterLoadPage(page, self._handle)
            for annotation in filled:
                hidden = raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN
                if not hidden and (text := self._entry(annotation)):
                    box = raw.FS_RECTF()
                    raw.FPDFAnnot_GetRect(annotation, box)
                    yield f"[{' '.join(text.split())}]", (box.left, box.bottom, box.right, box.top)
            raw.FORM_OnBeforeClosePage(page, self._handle)
        for annotation in annotations:
            raw.FPDFPage_CloseAnnot(annotation)

    def _entry(self, annotation: Any) -> str:
        if raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_FREETEXT:
            return _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        field = (self._handle, annotation)
        if not (value := _value(field)):
            return ""
        name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, *field)
        name = name or _string(raw.FPDFAnnot_GetFormFieldName, *field).rpartition("].")[2]
        return f"{shorten(name.rstrip(': '), _LONGEST_NAME)}: {value}"


def _value(field: tuple[Any, Any]) -> str:
    """Empty for a push button."""
    kind = raw.FPDFAnnot_GetFormFieldType(*field)
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        option = _string(raw.FPDFAnnot_GetFormFieldExportValue, *field)
        # A script that fills a form may set the value and leave the box's look as it was.
        value = _string(raw.FPDFAnnot_GetStringValue, field[1], b"V")
        is_on = raw.FPDFAnnot_IsChecked(*field) or value == option != ""
        if kind == raw.FPDF_FORMFIELD_RADIOBUTTON:
            return f"{option} selected" if is_on else "not selected"
        # The "No" box of a pair has the same name as its "Yes" box.
        return f"{'' if _ONLY_A_TICK.fullmatch(option) else option} {'checked' if is_on else 'not checked'}"
    if kind == raw.FPDF_FORMFIELD_SIGNATURE:
        return "signed" if raw.FPDFAnnot_HasKey(field[1], b"V") else "no digital signature"
    if kind in _CHOICES:
        options = range(raw.FPDFAnnot_GetOptionCount(*field))
        if chosen := [option for option in options if raw.FPDFAnnot_IsOptionSelected(*field, option)]:
            return ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, *field, option) for option in chosen)
    elif kind != raw.FPDF_FORMFIELD_TEXTFIELD:
        return ""
    return _string(raw.FPDFAnnot_GetFormFieldValue, *field).strip() or "left blank"


def _string(getter: Callable[..., int], *arguments: object) -> str:
    size = getter(*arguments, None, 0)
    buffer = (raw.FPDF_WCHAR * (size // 2))()
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return bytes(buffer)[:-2].decode("utf-16-le", "replace")
