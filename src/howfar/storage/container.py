"""A ZIP archive whose members are stored as they are, so that they can be mapped into memory.

Its manifest is JSON, and says where the other members' bytes lie and what their hashes are.
"""

import json
import mmap
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import xxhash

from howfar.runtime.files import replacing
from howfar.runtime.threads import cut
from howfar.simd.cpu import CACHE_LINE

_FIRST_NAME, _MANIFEST = "howfar-index", "manifest.json"
_NAME_AT = 30  # where a ZIP archive has its first member's name
_AT_ONCE = 2**24  # bytes, between which Ctrl-C gets in


class Extent(NamedTuple):
    start: int
    stop: int
    digest: str


def _digest(content: np.ndarray) -> str:
    hashed = xxhash.xxh3_64()
    for part in cut(range(len(content)), _AT_ONCE):
        hashed.update(content[part.start : part.stop].data)
    return hashed.hexdigest()


def _is_an_index(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(_NAME_AT + len(_FIRST_NAME))[_NAME_AT:] == _FIRST_NAME.encode()


class Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self.manifest: dict[str, Any] = {}

    def add(self, content: np.ndarray) -> Extent:
        """Of bytes. They start on a cache line."""
        file: Any = self._archive.fp
        name = f"{len(self._archive.filelist)}.bin"
        with self._archive.open(name, "w", force_zip64=True) as member:
            member.write(bytes(-file.tell() % CACHE_LINE))
            start = file.tell()
            for part in cut(range(len(content)), _AT_ONCE):
                member.write(content[part.start : part.stop].data)
        return Extent(start, start + len(content), _digest(content))


@contextmanager
def writing(path: Path) -> Iterator[Writer]:
    """The file appears only once it is whole."""
    if path.exists() and path.stat().st_size and not _is_an_index(path):
        raise FileExistsError(f"{path} is not an index, so it is not replaced. Choose another name")
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(_FIRST_NAME, "Open this file with howfar.Index.open.\n")
        writer = Writer(archive)
        yield writer
        archive.writestr(_MANIFEST, json.dumps(writer.manifest))


def _mapped(file: BinaryIO) -> mmap.mmap:
    if os.name != "nt":
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    # Windows lets nobody replace a mapped file, so `save` would fail on the file that was opened.
    with tempfile.TemporaryFile() as copy:  # deleted when the map is
        file.seek(0)
        shutil.copyfileobj(file, copy)
        copy.flush()
        return mmap.mmap(copy.fileno(), 0, access=mmap.ACCESS_READ)


class Reader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._checked: set[Extent] = set()
        if not _is_an_index(path):
            raise ValueError(f"{path} is not an index, or its start is damaged")
        with path.open("rb") as file:
            try:
                self.manifest = json.loads(zipfile.ZipFile(file).read(_MANIFEST))
            except Exception as error:  # damage can make zipfile raise nearly anything
                raise self._damaged(f"its manifest cannot be read ({error})") from None
            self._mapped = _mapped(file)

    def read(self, extent: Extent) -> np.ndarray:
        """The bytes where they lie. They are checked once, since kernels trust what they get."""
        if extent.stop > min(len(self._mapped), self._mapped.size()):
            raise self._damaged("it has been cut short")
        content = np.frombuffer(self._mapped, np.uint8, extent.stop - extent.start, extent.start)
        if extent not in self._checked and _digest(content) != extent.digest:
            raise self._damaged(f"bytes {extent.start:,} to {extent.stop:,} have changed")
        self._checked.add(extent)
        return content

    def _damaged(self, cause: str) -> ValueError:
        return ValueError(f"{os.fspath(self._path)} is damaged: {cause}. Restore it from a copy")
