"""Sends a result to a terminal, a pipe or a file."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from howfar.cli import terminal

SEPARATORS = {".csv": ",", ".tsv": "\t"}


def check_output(output: Path | None, inputs: Sequence[Path], formats: Sequence[str]) -> None:
    """Fail before the work is done, not after."""
    if output is None:
        return
    if output.suffix.lower() not in formats:
        raise ValueError(f"{output}: the output's name must end in {' or '.join(formats)}")
    if not output.parent.is_dir():
        raise ValueError(f"{output}: the folder {output.parent} does not exist")
    if output.exists() and any(map(output.samefile, inputs)):
        raise ValueError(f"{output} is an input. Choose another name for the output")


def write_table(table: pl.DataFrame, output: Path | None) -> None:
    table = table.fill_nan(None)
    if output is not None:
        with _whole(output) as file:
            table.write_csv(file, separator=SEPARATORS[output.suffix.lower()])
    elif sys.stdout.isatty():
        terminal.show(table)
    else:
        # Through Python's own stream, so that a closed pipe raises the error that Typer hushes.
        sys.stdout.buffer.write(table.clear().write_csv().encode())
        for part in table.iter_slices(1 + 1_000_000 // table.width):
            sys.stdout.buffer.write(part.write_csv(include_header=False).encode())
        sys.stdout.buffer.flush()


def write_array(array: np.ndarray, output: Path) -> None:
    with _whole(output) as file:
        np.save(file, array)


@contextmanager
def _whole(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once all of it is written."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
