"""Writes a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def require_replaceable(path: Path) -> None:
    """Windows does not rename a file that a program has open, even to its own name."""
    try:
        if path.exists():
            path.replace(path)
    except PermissionError:
        raise PermissionError(
            f"{path} cannot be replaced. If another program has it open, close it there"
        ) from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """An empty draft beside `path`, which takes its place and permissions if all goes well."""
    path = path.resolve()
    require_replaceable(path)
    draft = path.with_name(f".{os.urandom(6).hex()}{path.suffix}")
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, str(path)) from None
    try:
        if path.exists():
            shutil.copymode(path, draft)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())  # or a power cut could leave the new name on no data
        require_replaceable(path)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
