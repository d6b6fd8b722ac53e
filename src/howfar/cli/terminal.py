"""What people see. Users' text is shown as it is, never obeyed as markup or control codes."""

import sys
from typing import Any

_MOST_ROWS, _MOST_COLUMNS = 50, 8


def visible(text: str) -> str:
    return "".join(c if c.isprintable() or c in "\u00a0\u3000" else ascii(c)[1:-1] for c in text)


def say(message: str) -> None:
    print(visible(message), file=sys.stderr)


def show(table: Any) -> None:
    """The top left corner of a Polars frame."""
    from rich import box, console, text
    from rich.table import Table

    corner = table[:_MOST_ROWS, :_MOST_COLUMNS]
    shown = Table(box=box.SIMPLE_HEAD)
    for name, dtype in corner.schema.items():
        justify: Any = "right" if dtype.is_numeric() else "left"
        shown.add_column(text.Text(visible(name)), justify=justify, overflow="fold")
    for row in corner.iter_rows():
        shown.add_row(*(text.Text(_cell(value)) for value in row))
    console.Console().print(shown)
    if corner.shape != table.shape:
        say(f"A corner of {table.height:,} rows and {table.width:,} columns. -o saves all.")


def _cell(value: Any) -> str:
    if value is None:
        return ""
    return f"{value:.6g}" if isinstance(value, float) else visible(str(value))
