"""Checks where a result is to go, so that a mistake shows before the work is done."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from howfar.cli.reading.files import STANDARD_INPUT, files_in
from howfar.plots.figures import require_matplotlib
from howfar.runtime.files import require_replaceable

TABLES = ".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".jsonl", ".xlsx", ".npy"
PICTURES = ".png", ".svg", ".pdf"


def check_output(
    output: Path | None, inputs: Sequence[Path], formats: Sequence[str] = TABLES
) -> None:
    if output is None:
        return
    if not output.name.lower().endswith(tuple(formats)):
        raise ValueError(f"{output}: the name must end in one of {', '.join(formats)}")
    if not output.parent.is_dir():
        raise ValueError(f"{output}: the folder {output.parent} does not exist")
    if output.exists() and any(os.path.samestat(output.stat(), each) for each in _statuses(inputs)):
        raise ValueError(f"{output} is an input. Choose another name for the output")
    if output.is_dir():
        raise ValueError(f"{output} is a folder. Choose another name for the output")
    require_replaceable(output)


def _statuses(inputs: Sequence[Path]) -> Iterator[os.stat_result]:
    for path in inputs:
        with suppress(OSError):  # reading it will say what is wrong
            yield os.fstat(sys.stdin.fileno()) if path == STANDARD_INPUT else path.stat()
            if path.is_dir():
                yield from map(os.stat, files_in(path, quietly=True))


def check_picture(output: Path | None, inputs: Sequence[Path]) -> None:
    check_output(output, inputs, PICTURES)
    if output:
        require_matplotlib()
