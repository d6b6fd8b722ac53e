"""What calamine does not tell of a sheet, from the XML of an .xlsx or an .ods file."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from functools import reduce
from itertools import product
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import polars as pl

from howfar.cli.reading import limits

type Place = tuple[int, int]
"""A row and a column, from 0."""

_TAG = r"<(?:\w+:)?"
_FILLED_CELL = rf"(?s){_TAG}c [^>]*[^/]>.*?</(?:\w+:)?c>"
# A second section counts only after a condition, as in Excel's format for both lengths of ZIP code.
_PADDING = re.compile(r"(0[0 -]*0)(?:;.*)?|\[<=(\d+)\](0[0 -]*0);(0[0 -]*0)")
_ODS_HAS_DETAILS = re.compile(
    rb'rows-spanned="[2-9]|rows-spanned="1\d|integer-digits="(?!1")|:formula='
)
_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


class Details(NamedTuple):
    padded: dict[Place, str]
    """Whole numbers that are shown with leading zeros, as postcodes are."""
    uncalculated: list[tuple[int, str]]
    """The row and the name of each cell whose formula has no stored value."""
    merged: list[tuple[Place, Place]]
    """Only for .ods, where calamine has none."""


class WorkbookXml:
    """The binary formats, .xls and .xlsb, have no details."""

    def __init__(self, content: bytes) -> None:
        self._size = len(content)
        self._members: dict[str, str] = {}
        if content.startswith(b"PK"):
            self._archive = zipfile.ZipFile(io.BytesIO(content))
            expanded = sum(member.file_size for member in self._archive.infolist())
            limits.check_expansion(len(content), expanded, "it expands", "Save it as CSV")
            self._members = {name.lower(): name for name in self._archive.namelist()}
        self.is_ods = "content.xml" in self._members

    def details(self, sheet: str) -> Details:
        if self.is_ods:
            return self._of_ods(sheet)
        return self._of_xlsx(sheet) if "xl/workbook.xml" in self._members else Details({}, [], [])

    def _read(self, name: str) -> bytes:
        return self._archive.read(self._members[name.lower()])

    def _parsed(self, name: str) -> Element:
        return ElementTree.fromstring(self._read(name))

    def _of_xlsx(self, sheet: str) -> Details:
        book = self._parsed("xl/workbook.xml")
        xml = self._read(self._member_of(book, sheet)).decode()
        formats = self._padding_formats()
        whole = pl.Series([xml]).str
        # A sheet has 2**20 rows, so one with few columns is never too large.
        if not (formats or whole.contains(rf'{_TAG}f[ >/]|{_TAG}c [^>]*r="[A-Z][A-Z]').item()):
            return Details({}, [], [])
        cell = pl.col("cell").str
        cells = (
            pl.DataFrame({"cell": whole.extract_all(_FILLED_CELL)[0]})
            .with_columns(name=cell.extract(r'^[^>]* r="([A-Z]+[0-9]+)"'))
            .with_columns(
                letters=pl.col("name").str.strip_chars_end("0123456789"),
                row=pl.col("name").str.extract("([0-9]+)").cast(pl.Int64),
            )
        )
        columns = {each: _column_number(each) for each in cells["letters"].drop_nulls().unique()}
        rows = cells["row"].max() or 0
        limits.check_shape(int(rows), max(columns.values(), default=0), self._size)  # type: ignore[arg-type]

        value = cell.extract(rf"{_TAG}v>([^<]+)")
        padded = {}
        if formats:
            style = cell.extract(r'^[^>]* s="([0-9]+)"')
            is_number = ~cell.contains(r'^[^>]* t="[^n]') & value.str.contains("^[0-9]+$")
            found = cells.filter(style.is_in(formats), is_number, pl.col("name").is_not_null())
            found = found.select("row", "letters", style.alias("style"), value)
            for row, letters, own, digits in found.rows():
                padded[row - 1, columns[letters] - 1] = _shown(digits, formats[own])

        formulas = cells.filter(cell.contains(rf"{_TAG}f[ >/]"))
        lacking = formulas.filter(value.is_null() & ~cell.contains(r'^[^>]* t="(str|inlineStr)"'))
        # Some programs store 0 for every formula, and ask the next one to calculate.
        asks = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
        if asks and formulas.select((value == "0").all()).item():
            lacking = formulas
        return Details(padded, lacking.select(pl.col("row") - 1, "name").drop_nulls().rows(), [])

    def _member_of(self, book: Element, sheet: str) -> str:
        targets = {
            link.get("Id"): link.get("Target", "")
            for link in self._parsed("xl/_rels/workbook.xml.rels")
        }
        links = {
            entry.get("name"): value
            for entry in book.iterfind("{*}sheets/{*}sheet")
            for attribute, value in entry.items()
            if attribute.endswith("}id")
        }
        return posixpath.normpath(posixpath.join("/xl", targets[links[sheet]])).lstrip("/")

    def _padding_formats(self) -> dict[str, str]:
        """For each style whose format is like 00000 or 000-00-0000, that format."""
        if "xl/styles.xml" not in self._members:
            return {}
        styles = self._parsed("xl/styles.xml")
        # Without a locale, and the marks around literal signs.
        codes = {
            entry.get("numFmtId"): re.sub(r'\[\$.*?\]|[\\"]', "", entry.get("formatCode", ""))
            for entry in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        return {
            str(n): code
            for n, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
            if _PADDING.fullmatch(code := codes.get(style.get("numFmtId"), ""))
        }

    def _of_ods(self, sheet: str) -> Details:
        xml = self._read("content.xml")
        details = Details({}, [], [])
        if not _ODS_HAS_DETAILS.search(xml):
            return details
        tables = ElementTree.fromstring(xml).iter(f"{_ODS_TABLE}table")
        table = next(each for each in tables if each.get(f"{_ODS_TABLE}name") == sheet)
        for (row, column), cell in _ods_cells(table):
            kind = cell.get(f"{_ODS_OFFICE}value-type")
            shown = "".join(cell.itertext()).strip()
            if (height := int(cell.get(f"{_ODS_TABLE}number-rows-spanned", 1))) > 1:
                details.merged.append(((row, column), (row + height - 1, column)))
            if kind == "float" and re.fullmatch(r"0[\d -]*\d", shown):
                details.padded[row, column] = shown
            if kind is None and not len(cell) and cell.get(f"{_ODS_TABLE}formula"):
                details.uncalculated.append((row, f"{column + 1} of row {row + 1}"))
        return details


def _ods_cells(table: Element) -> Iterator[tuple[Place, Element]]:
    """Those that are not empty. The file gives equal neighbours once, with their count."""
    top = 0
    for row in table.iter(f"{_ODS_TABLE}table-row"):
        height = int(row.get(f"{_ODS_TABLE}number-rows-repeated", 1))
        left = 0
        for cell in row:
            width = int(cell.get(f"{_ODS_TABLE}number-columns-repeated", 1))
            if len(cell) or cell.get(f"{_ODS_TABLE}formula"):
                for place in product(range(top, top + height), range(left, left + width)):
                    yield place, cell
            left += width
        top += height


def _column_number(letters: str) -> int:
    return reduce(lambda number, letter: 26 * number + ord(letter) - ord("A") + 1, letters, 0)


def _shown(digits: str, sections: str) -> str:
    only, most, short, long = _PADDING.findall(sections)[0]
    code = only or (short if int(digits) <= int(most) else long)
    digits = digits.zfill(code.count("0"))
    surplus = len(digits) - code.count("0")
    rest = iter(digits[surplus:])
    return digits[:surplus] + "".join(next(rest) if sign == "0" else sign for sign in code)
