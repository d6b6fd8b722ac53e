"""Refuses an answer that cannot fit, before the work is done."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_SURELY_FITS = 2**26
_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By a control group's controller: its folder, its files of limit and use, and the line of
# memory.stat that counts cached files, which the system gives up on demand.
_GROUP_FILES = {
    "": ("", "memory.max", "memory.current", "inactive_file"),
    "memory": ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


class TooLargeError(MemoryError, ValueError):
    """A request whose answer is larger than the free memory."""


def require_memory(size: float, answer: str, cure: str) -> None:
    if size > _SURELY_FITS and size > (free := free_memory()):
        raise TooLargeError(
            f"{answer} needs {size / 1e9:,.1f} GB of memory and {free / 1e9:,.1f} GB is free. "
            f"{cure}"
        )


def free_memory() -> float:
    """The bytes that the machine, the process's own limits and its container all still allow."""
    import psutil

    return max(0, min([psutil.virtual_memory().available, *_under_ulimits(), *_in_containers()]))


def _under_ulimits() -> Iterator[float]:
    import psutil

    process = psutil.Process()
    if hasattr(process, "rlimit"):
        used = process.memory_info()
        for kind, size in (psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                yield limit - size


def _in_containers() -> Iterator[float]:
    """The room in each control group that holds the process. A container sees its own on top."""
    if not _OWN_GROUPS.exists():
        return
    for line in _OWN_GROUPS.read_text().splitlines():
        _, controller, own = line.split(":", 2)
        if controller not in _GROUP_FILES:
            continue
        top, limit, use, cached = _GROUP_FILES[controller]
        for group in (Path(own), *Path(own).parents):
            folder = _GROUPS / top / group.relative_to("/")
            with suppress(OSError, ValueError):  # no such group, or "max" for no limit
                room = int((folder / limit).read_text()) - int((folder / use).read_text())
                counts = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                yield room + int(counts.get(cached, 0))
