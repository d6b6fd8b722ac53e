"""The folder in which machine code is kept from one process to the next."""

import hashlib
import os
import re
import stat
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

from platformdirs import user_cache_path

_MOST_BYTES = 100_000_000
_WRITES_PER_EVICTION = 100
_A_DAY = 86_400  # seconds
_DIGEST_BYTES = 16
_ENTRY_NAME = re.compile(r"\w+-[0-9a-f]{32}(\.[0-9a-f]{16})?")
_writes = count()


def digest(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=_DIGEST_BYTES).digest()


def read(name: str) -> bytes | None:
    """None unless the entry is whole, and nobody else could have written it."""
    with suppress(OSError), (_folder() / name).open("rb") as file:
        status = os.fstat(file.fileno())
        checksum = file.read(_DIGEST_BYTES)
        code = file.read()
        if _is_trusted(status) and checksum == digest(name.encode() + code):
            if time.time() - status.st_mtime > _A_DAY:
                with suppress(OSError):
                    os.utime(file.name)  # it is in use, so it is evicted late
            return code
    return None


def write(name: str, code: bytes) -> None:
    """Without a writable folder, each process compiles for itself."""
    with suppress(OSError):
        folder = _folder()
        draft = folder / f"{name}.{os.urandom(8).hex()}"
        try:
            draft.touch(0o644, exist_ok=False)
            draft.write_bytes(digest(name.encode() + code) + code)
            draft.replace(folder / name)
        finally:
            draft.unlink(missing_ok=True)
        if next(_writes) % _WRITES_PER_EVICTION == 0:
            _evict(folder)


def _folder() -> Path:
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    folders = [Path(chosen, "howfar")] if chosen else []
    for folder in (*folders, user_cache_path("howfar")):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if _is_trusted(folder.stat()):
            return folder
    raise PermissionError("other users could change the cached code")


def _is_trusted(status: os.stat_result) -> bool:
    if not hasattr(os, "geteuid"):
        return True  # Windows has no owner or mode here
    others_may_write = status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    return status.st_uid in (os.geteuid(), 0) and not others_may_write


def _evict(folder: Path) -> None:
    """Keeps the entries that were used last."""
    with os.scandir(folder) as listing:
        entries = [entry for entry in listing if _ENTRY_NAME.fullmatch(entry.name)]
    total = 0
    for entry in sorted(entries, key=lambda entry: -entry.stat().st_mtime):
        total += entry.stat().st_size
        if total > _MOST_BYTES:
            os.unlink(entry)
