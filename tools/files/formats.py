"""What an XLSX file says of its cells that calamine does not pass on."""

import posixpath
import re
from collections.abc import Iterator
from xml.etree import ElementTree
from zipfile import ZipFile

from tools.files.numbers import UNIT

_BUILT_IN = {"9": "0%", "10": "0.00%"}
_MEANINGFUL = re.compile(r'0{2,}|0+(?:\\?-0+)+|[^"\\]*0%(?:[_;].*)?')  # zero-padded, or a percentage
_CURRENCY = re.compile(r"\[\$([^-\]]+)|(?<!\[)([$€£¥₹₩₽])")  # [$-409] names only a language
_CELL = re.compile(rb'<c r="([A-Z]+)([0-9]+)"[^>]*? s="([0-9]+)"')
_UNCALCULATED = re.compile(
    rb'<c r="([A-Z0-9]+)"(?![^>]* t="str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>'
)


class Formats:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        targets = {
            link.get("Id"): link.get("Target", "") for link in self._find("_rels/workbook.xml.rels", "*")
        }
        self._paths = {
            sheet.get("name"): posixpath.join("/xl", targets.get(value, ""))[1:]
            for sheet in self._find("workbook.xml", "sheets/{*}sheet")
            for key, value in sheet.items()
            if key.endswith("}id")
        }
        custom = self._find("styles.xml", "numFmts/{*}numFmt")
        codes = _BUILT_IN | {code.get("numFmtId", ""): code.get("formatCode", "") for code in custom}
        used = [
            codes.get(style.get("numFmtId", ""), "") for style in self._find("styles.xml", "cellXfs/{*}xf")
        ]
        several_currencies = len(set(map(_currency, used)) - {""}) > 1
        self._codes = {
            str(index).encode(): code
            for index, code in enumerate(used)
            if _MEANINGFUL.fullmatch(code) or (several_currencies and _currency(code))
        }

    def meaningful(self, sheet: str) -> Iterator[tuple[int, int, str]]:
        """Row, column and format of each cell whose format changes what its number means."""
        for match in _CELL.finditer(self._read(self._paths.get(sheet, "")) if self._codes else b""):
            if match[3] in self._codes:
                column = 0
                for letter in match[1]:
                    column = column * 26 + letter - ord("A") + 1
                yield int(match[2]) - 1, column - 1, self._codes[match[3]]

    def uncalculated(self, sheet: str) -> str | None:
        """The first cell with a formula and no saved result, as scripts write them."""
        content = self._read(self._paths.get(sheet, ""))
        match = _UNCALCULATED.search(content) if b"<f" in content else None
        return match[1].decode() if match else None

    def _find(self, member: str, path: str) -> list[ElementTree.Element]:
        content = self._read(f"xl/{member}")
        return ElementTree.fromstring(content).findall("{*}" + path) if content else []

    def _read(self, member: str) -> bytes:
        return self._archive.read(member) if member in self._archive.namelist() else b""


def _currency(code: str) -> str:
    match = _CURRENCY.search(code)
    return sign if match and UNIT.fullmatch(sign := match[1] or match[2]) else ""


def as_shown(number: float, code: str) -> str | float:
    """2134 in the format 00000 is the postcode 02134, and 0.25 in the format 0% is 25%."""
    if unit := "%" if "%" in code else _currency(code):
        digits = f"{number * 100:.12g}" if unit == "%" else str(number)
        # A fourth decimal keeps 1.125% from being taken for 1,125%.
        return re.sub(r"\.\d{3}$", r"\g<0>0", digits) + unit
    if not isinstance(number, int) or not 0 <= number < 10 ** code.count("0"):
        return number
    padded = iter(str(number).zfill(code.count("0")))
    return re.sub("0", lambda _: next(padded), code.replace("\\", ""))
