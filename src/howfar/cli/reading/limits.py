"""What a file may grow to as it is read. Past these it is refused before the memory is spent."""

from howfar.runtime.memory import require_memory

MOST_COLUMNS = 100_000
DEEPEST_NESTING = 100
_ALWAYS_ALLOWED = 256_000_000  # bytes
_MOST_GROWTH = 200
_BYTES_A_CELL = 16


def check_expansion(stored: int, expanded: int, what: str, cure: str) -> None:
    if expanded > _ALWAYS_ALLOWED + _MOST_GROWTH * stored:
        raise ValueError(
            f"{what} to over {_MOST_GROWTH} times its size, which is the limit. {cure}"
        )
    check_memory(expanded)


def check_memory(size: float) -> None:
    require_memory(size, "reading it", "Split it, or leave out columns")


def check_shape(rows: int, columns: int, stored: int | None = None) -> None:
    """`stored` is the file's size, in a format that spends nothing on an empty cell."""
    if columns > MOST_COLUMNS:
        raise ValueError(
            f"it has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Save vectors as .npy, or as one column of lists"
        )
    size = rows * columns * _BYTES_A_CELL
    if stored is None:
        check_memory(size)
        return
    what = f"its {rows:,} rows of {columns:,} columns are nearly empty, and would expand"
    check_expansion(stored, size, what, "Remove stray cells, or give the rows the same columns")
