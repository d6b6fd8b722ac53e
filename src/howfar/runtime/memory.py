"""Refuses an answer that cannot fit, before the work is done."""

_SURELY_FITS = 2**26


class TooLargeError(MemoryError, ValueError):
    """A request whose answer is larger than the free memory."""


def require_memory(size: float, answer: str, cure: str) -> None:
    if size <= _SURELY_FITS:
        return
    import psutil

    free = psutil.virtual_memory().available
    if size > free:
        raise TooLargeError(
            f"{answer} needs {size / 1e9:,.1f} GB of memory and {free / 1e9:,.1f} GB is free. "
            f"{cure}"
        )
