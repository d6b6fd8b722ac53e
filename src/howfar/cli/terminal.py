"""What people see. Users' text is shown as it is, never obeyed as markup or control codes."""

import sys
from typing import Any

from howfar.runtime.text import visible

_MOST_ROWS, _MOST_COLUMNS = 50, 9
_LAST_COLUMNS = 3


def say(message: str) -> None:
    print(visible(message), file=sys.stderr)


def show(table: Any) -> None:
    """The top of a Polars frame. A wide one keeps its last columns, where the scores are."""
    from rich import box, console, text
    from rich.table import Table

    names = table.columns
    if len(names) > _MOST_COLUMNS:
        names = names[: _MOST_COLUMNS - _LAST_COLUMNS] + names[-_LAST_COLUMNS:]
    corner = table[names].head(_MOST_ROWS)
    shown = Table(box=box.SIMPLE_HEAD)
    for name, dtype in corner.schema.items():
        justify: Any = "right" if dtype.is_numeric() else "left"
        shown.add_column(text.Text(visible(name)), justify=justify, overflow="fold")
    for row in corner.iter_rows():
        shown.add_row(*(text.Text(_cell(value)) for value in row))
    console.Console().print(shown)
    if corner.shape != table.shape:
        say(f"Part of {table.height:,} rows and {table.width:,} columns. -o saves all.")


def _cell(value: Any) -> str:
    if value is None:
        return ""
    return f"{value:.6g}" if isinstance(value, float) else visible(str(value))
