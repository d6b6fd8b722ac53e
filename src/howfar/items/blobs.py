"""Items that are runs of bytes: strings, bytes, and files that are read only when needed."""

import os
import stat
from typing import Any, NamedTuple

import numpy as np

from howfar.items.columns import as_list, only_column
from howfar.items.missing import is_missing


class Blobs(NamedTuple):
    sources: list[bytes | os.PathLike[str]]
    lengths: np.ndarray
    missing: np.ndarray

    def read(self, n: int) -> bytes:
        source = self.sources[n]
        if isinstance(source, bytes):
            return source
        with open(source, "rb") as file:
            content = file.read(self.lengths[n] + 1)
        if len(content) != self.lengths[n]:
            raise OSError(f"{os.fspath(source)} changed its size while it was being compared")
        return content


def as_blobs(data: Any) -> Blobs:
    items = as_list(only_column(data))
    sources = list(map(_source, items))
    lengths = [len(each) if isinstance(each, bytes) else _file_size(each) for each in sources]
    return Blobs(sources, np.array(lengths, np.int64), np.fromiter(map(is_missing, items), bool))


def _source(item: Any) -> bytes | os.PathLike[str]:
    if isinstance(item, str):
        return item.encode("utf-8", "surrogatepass")
    if isinstance(item, bytes | bytearray | memoryview):
        return bytes(item)
    if isinstance(item, os.PathLike):
        return item
    if is_missing(item):
        return b""
    raise TypeError(f"this metric compares strings, bytes or Paths, not values like {item!r:.40}")


def _file_size(path: os.PathLike[str]) -> int:
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        raise ValueError(f"{os.fspath(path)} is not a plain file. For a folder, list its files")
    return status.st_size
