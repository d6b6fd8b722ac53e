"""The bytes and the text of a file, and the files of a folder."""

import gzip
import io
import json
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from howfar.cli.reading import limits
from howfar.cli.terminal import say

STANDARD_INPUT = Path("-")
_COPIES_WHILE_PARSED = 3
_UNZIPPED_AT_ONCE = 2**24
_MISTAKES = (
    ValueError,
    TypeError,
    EOFError,
    gzip.BadGzipFile,
    zlib.error,
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
)


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Starts a mistake's message with the file's name."""
    try:
        yield
    except _MISTAKES as error:
        first_line = str(error).strip().partition("\n")[0]
        raise ValueError(f"{path}: {first_line}") from None


def content_of(path: Path) -> bytes:
    if path == STANDARD_INPUT:
        return sys.stdin.buffer.read()
    if path.suffix.lower() != ".gz":
        limits.check_memory(_COPIES_WHILE_PARSED * path.stat().st_size)
        return path.read_bytes()
    content = io.BytesIO()
    with path.open("rb") as file, gzip.open(file) as unzipped:
        while content.write(unzipped.read(_UNZIPPED_AT_ONCE)):
            limits.check_expansion(file.tell(), content.tell(), "it expands", "Unzip it first")
    return content.getvalue()


def decoded(content: bytes, encoding: str | None) -> str:
    """Unless it is named, the encoding is UTF-8 or what a byte-order mark says."""
    encoding = encoding or json.detect_encoding(content)
    cure = "Name its encoding: --encoding cp1252, gb18030, cp932 or utf-16"
    try:
        text = content.decode(encoding)
    except UnicodeError:
        raise ValueError(f"this is not {encoding} text. {cure}") from None
    except LookupError:
        raise ValueError(f"unknown encoding {encoding!r}") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(f"line {line} has a NUL character. Remove it, or pass --encoding utf-16")
    return text.removeprefix("\ufeff")


def files_in(folder: Path, quietly: bool = False) -> list[Path]:
    """At any depth and through links, without hidden ones. Whatever else is left out is named."""
    files = []
    waiting = [(folder, {folder.resolve()})]
    while waiting:
        current, above = waiting.pop()
        for path in (current / name for name in os.listdir(current) if name[0] != "."):
            if path.is_file():
                files.append(path)
            elif path.is_dir() and path.resolve() not in above:
                waiting.append((path, above | {path.resolve()}))
            elif not quietly:
                say(f"left out {path}: it is no plain file, or a link that is broken or circular")
    return sorted(files)
