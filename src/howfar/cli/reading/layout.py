"""Where the table starts in a text file or a sheet, and whether its first row names the columns.

These work on the first rows, blank ones included, with each cell as text.
"""

import re
from collections.abc import Sequence

from howfar.cli.reading.numbers import are_numbers

type Row = Sequence[str]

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


def table_start(rows: Sequence[Row], wanted: frozenset[str], header: bool | None) -> int:
    """How many rows are above the table. A title has one filled cell, or a blank line under it."""
    used = [n for n, row in enumerate(rows) if filled(row)]
    named = next((n for n in used if names_all(rows[n], wanted)), None)
    if named is not None:
        wider = len(filled(rows[named])) > len(filled(rows[used[0]]))
        return named if wider or not filled(rows[named - 1]) else 0
    wide = [n for n in used if len(filled(rows[n])) > 1]
    if wanted or not wide or wide[0] >= _LONGEST_PREAMBLE:
        return 0

    start = wide[0]
    after_gap = next((n for n in wide[1:] if not filled(rows[n - 1])), _LONGEST_PREAMBLE)
    verdict: bool | None = False  # whether to skip rows, or None if that is unclear
    if after_gap < _LONGEST_PREAMBLE:
        verdict, skipped = _are_notes(rows[start:after_gap], rows[after_gap:]), after_gap
    if verdict is False and _may_group_names(rows[start:]):
        verdict, skipped = None, start + 1
    if verdict is False and start > used[0]:
        verdict, skipped = _are_titles(rows[used[0] : start], rows[start:]), start
    first = rows[used[0]]
    if verdict is None and not (header and len(first) > 1):
        one_column = ", --separator none if there is one column" if len(first) == 1 else ""
        raise ValueError(
            f"{', '.join(filled(first))!r:.60} may be a title or part of the table. Pass "
            f"--skip-rows {skipped} if it is a title{one_column}, or else --skip-rows 0"
        )
    return skipped if verdict else 0


def _may_group_names(rows: Sequence[Row]) -> bool:
    """Whether words with gaps between them stand above a full header."""
    first, *rest = rows
    if not (rest and _may_be_names(first) and len(first) >= len(rest[0])):
        return False
    return len(filled(first[1:])) < len(filled(rest[0][1:])) and is_surely_header(rest)


def _are_notes(above: Sequence[Row], below: Sequence[Row]) -> bool | None:
    """Of rows with several cells, which have a blank line under them. None if that is unclear."""
    if not (len(below) > 1 and filled(below[1]) and _may_be_names(below[0])):
        return False
    notes = [row for row in above if filled(row)]
    width = extent(below[0])
    narrower = all(extent(row) < width for row in notes) and extent(below[1]) == width
    if len(notes) > 1:
        return None if narrower else False
    if narrower or (is_prose(notes[0]) and extent(notes[0]) > width):
        return True
    is_header = _may_be_names(notes[0]) and not is_prose(notes[0]) and not is_surely_header(below)
    return False if is_header else None


def _are_titles(above: Sequence[Row], below: Sequence[Row]) -> bool | None:
    """Of rows with one filled cell, as a column's name or a short record has. None if unclear."""
    titles = [row for row in above if filled(row)]
    if all(map(is_comment, titles)):
        return True
    (first,) = filled(titles[0])
    width = extent(below[0])
    has_gap = not filled(above[-1])
    padded = len(titles[0]) >= width
    named_below = _may_be_names(below[0])
    if not _is_word(first) or (padded and not has_gap and not named_below):
        return False
    is_phrase = not first[0].islower() and (" " in first or not first.isascii())
    regular = all(len(row) > 1 for row in below if filled(row))
    if has_gap and (is_phrase or (regular and len(titles) == 1)):
        return True
    if len(titles) > 1:
        return None
    if is_surely_header(below) and (is_phrase or not is_prose(below[0])):
        return True
    if not titles[0][0].strip() and extent(titles[0]) == width:
        return False  # one column, after pandas' row labels
    return True if is_phrase and regular and (named_below or width > 2) else None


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
