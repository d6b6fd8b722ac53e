"""Where the table starts in a text file or a sheet, and whether its first row names the columns.

These work on the first rows, blank ones included, with each cell as text.
"""

import re
from collections.abc import Sequence
from typing import TypeAlias

from howfar.cli.reading.numbers import are_numbers

Row: TypeAlias = Sequence[str]

SAMPLED_ROWS = 100
_LONGEST_PREAMBLE, _LONGEST_VALUE = 20, 200
_VALUE = re.compile(r"\W*\d[\W\d]*(e[+-]?\d+)?|\S+@\S+\.\S+", re.IGNORECASE)


def filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def extent(row: Row) -> int:
    """How many cells it has up to the last filled one."""
    return next((n for n in range(len(row), 0, -1) if row[n - 1].strip()), 0)


def names_all(row: Row, wanted: frozenset[str]) -> bool:
    return bool(wanted) and wanted <= {cell.strip().casefold() for cell in row}


def is_prose(row: Row) -> bool:
    """Whether a space follows each separator, as in "Smith, John"."""
    return all(cell.startswith(" ") for cell in row[1:])


def is_comment(row: Row) -> bool:
    return row[0].startswith("# ")


def _is_word(cell: str) -> bool:
    """Not a number, a date, a telephone number or an e-mail address."""
    return len(cell) > _LONGEST_VALUE or not _VALUE.fullmatch(cell.strip())


def _may_be_names(row: Row) -> bool:
    return all(map(_is_word, filled(row)))


def is_surely_header(rows: Sequence[Row]) -> bool:
    """Whether the first row is all words, one of them above a column that has none."""
    below = [row for row in rows[1:] if filled(row)]
    columns = (
        filled([row[n] for row in below if n < len(row)])
        for n, name in enumerate(rows[0])
        if name.strip()
    )
    return _may_be_names(rows[0]) and any(
        2 * sum(map(_is_word, cells)) < len(cells) for cells in columns
    )


def table_start(rows: Sequence[Row], wanted: frozenset[str]) -> int:
    """How many rows are above the table. A title has one filled cell, or a blank line under it."""
    used = [n for n, row in enumerate(rows) if filled(row)]
    named = next((n for n in used if names_all(rows[n], wanted)), None)
    if named is not None:
        wider = len(filled(rows[named])) > len(filled(rows[used[0]]))
        return named if wider or not filled(rows[named - 1]) else 0
    wide = [n for n in used if len(filled(rows[n])) > 1]
    if wanted or not wide:
        return 0
    start = wide[0]
    after_gap = next((n for n in wide[1:] if not filled(rows[n - 1])), _LONGEST_PREAMBLE)
    if after_gap < _LONGEST_PREAMBLE and _are_notes(rows, start, after_gap):
        return after_gap
    if _may_group_names(rows[start:]):
        raise _unclear(rows[start], start, start + 1)
    return start if start > used[0] and _are_titles(rows, start) else 0


def _may_group_names(rows: Sequence[Row]) -> bool:
    """Whether words with gaps between them stand above a full header."""
    first, *rest = rows
    has_gaps = len(filled(first[1:])) < len(filled(rest[0][1:])) if rest else False
    return (
        has_gaps and len(first) >= len(rest[0]) and _may_be_names(first) and is_surely_header(rest)
    )


def _are_notes(rows: Sequence[Row], start: int, header: int) -> bool:
    """Of rows with several cells, which have a blank line under them."""
    above = [row for row in rows[start:header] if filled(row)]
    below = [row for row in rows[header:] if filled(row)]
    if not (_may_be_names(below[0]) and len(below) > 1 and filled(rows[header + 1])):
        return False
    width = extent(below[0])
    narrower = all(extent(row) < width for row in above) and extent(below[1]) == width
    if len(above) > 1:
        return narrower and is_surely_header(below)
    if narrower or (is_prose(above[0]) and extent(above[0]) > width):
        return True
    raise _unclear(above[0], start, header)


def _are_titles(rows: Sequence[Row], start: int) -> bool:
    """Of rows with one filled cell, which a column's name or a short record may have too."""
    titles = [row for row in rows[:start] if filled(row)]
    (first,) = filled(titles[0])
    if all(map(is_comment, titles)) or is_surely_header(rows[start:]):
        return True
    padded, has_gap = len(titles[0]) >= extent(rows[start]), not filled(rows[start - 1])
    if not _is_word(first) or (padded and not has_gap and not _may_be_names(rows[start])):
        return False
    is_phrase = " " in first
    regular = all(len(row) > 1 for row in rows[start:] if filled(row))
    if has_gap and (is_phrase or (regular and len(titles) == 1)):
        return True
    signs = is_phrase, _may_be_names(rows[start]), not padded and extent(rows[start]) > 2
    if len(titles) == 1 and regular and sum(signs) >= 2:
        return True
    raise _unclear(titles[0], 0, start)


def _unclear(row: Row, stay: int, start: int) -> ValueError:
    one_column = ", --separator none if there is one column" if len(row) == 1 else ""
    return ValueError(
        f"{', '.join(filled(row))!r:.60} may be a title or part of the table. "
        f"Pass --skip-rows {start} if it is a title{one_column}, or else --skip-rows {stay}"
    )


def has_header(rows: Sequence[Row], declared_table: bool) -> bool:
    """A `declared_table` has a name or a format that makes a header the usual thing."""
    rows = [row for row in rows if filled(row)]
    cells = filled(rows[0])
    if is_surely_header(rows):
        return True
    recurring = sum(
        any(row[n : n + 1] == rows[0][n : n + 1] for row in rows[1:])
        for n, cell in enumerate(rows[0])
        if cell.strip()
    )
    like_lines = not declared_table and (is_prose(rows[0]) or len(set(map(len, rows))) > 1)
    if _may_be_names(rows[0]) and 2 * recurring < len(cells) and not like_lines:
        return True
    counting = len(cells) > 1 and cells == [str(n) for n in range(len(cells))]
    if not counting and are_numbers(cells):
        return False
    lines = ", or --format lines for an item on each line" if like_lines else ""
    raise ValueError(
        f"the first row, {', '.join(cells):.60}, may be names or data. "
        f"Pass --header or --no-header{lines}"
    )
