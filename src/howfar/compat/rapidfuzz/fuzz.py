"""RapidFuzz's scorers, from 0 to 100."""

from collections.abc import Callable
from itertools import chain
from typing import Any, NamedTuple

from howfar.compat.rapidfuzz.percentages import PERCENTAGES
from howfar.compat.rapidfuzz.texts import Processor, as_texts, processed

__all__ = [
    "QRatio",
    "WRatio",
    "partial_ratio",
    "partial_ratio_alignment",
    "partial_token_ratio",
    "partial_token_set_ratio",
    "partial_token_sort_ratio",
    "ratio",
    "token_ratio",
    "token_set_ratio",
    "token_sort_ratio",
]

_USAGE = """

It is 0 under `score_cutoff`, and if either side is missing.

>>> from howfar.compat.rapidfuzz import fuzz
>>> fuzz.{}("Oslo", "oslo", processor=str.lower)
100.0
"""


def _scorer(name: str, summary: str) -> Callable[..., float]:
    metric = PERCENTAGES[name]

    def score(
        s1: Any, s2: Any, *, processor: Processor = None, score_cutoff: float | None = None
    ) -> float:
        if not (processor is None and type(s1) is type(s2) is str):
            ((s1, s2),) = as_texts(processed([s1, s2], processor))
            if s1 is None or s2 is None:
                return 0.0
        found = metric.distance(s1, s2)
        return found if score_cutoff is None or found >= score_cutoff else 0.0

    score.__name__ = score.__qualname__ = name
    score.__doc__ = summary + _USAGE.format(name)
    return score


ratio = _scorer("ratio", "The share of both sides that is neither inserted nor deleted.")
QRatio = _scorer("QRatio", "`ratio`, except that two empty strings score 0.")
WRatio = _scorer("WRatio", "The best of the other scorers, weighted by the two lengths.")
partial_ratio = _scorer(
    "partial_ratio", "The shorter side's best `ratio` with a part of the longer."
)
token_sort_ratio = _scorer("token_sort_ratio", "`ratio` of the sorted words.")
token_set_ratio = _scorer("token_set_ratio", "`ratio` that forgives one side's extra words.")
token_ratio = _scorer("token_ratio", "The better of `token_sort_ratio` and `token_set_ratio`.")
partial_token_sort_ratio = _scorer("partial_token_sort_ratio", "`partial_ratio` of sorted words.")
partial_token_set_ratio = _scorer(
    "partial_token_set_ratio", "100 with a shared word, and else `partial_ratio` of distinct words."
)
partial_token_ratio = _scorer("partial_token_ratio", "The better of the two partial token scorers.")


class ScoreAlignment(NamedTuple):
    score: float
    src_start: int
    src_end: int
    dest_start: int
    dest_end: int


def partial_ratio_alignment(
    s1: Any, s2: Any, *, processor: Processor = None, score_cutoff: float | None = None
) -> ScoreAlignment | None:
    """`partial_ratio`, with the parts of both sides that have it. None under `score_cutoff`.

    >>> partial_ratio_alignment("york", "new york city")
    ScoreAlignment(score=100.0, src_start=0, src_end=4, dest_start=4, dest_end=8)
    """
    ((a, b),) = as_texts(processed([s1, s2], processor))
    if a is None or b is None or (score := partial_ratio(a, b)) < (score_cutoff or 0):
        return None
    if not score:
        return ScoreAlignment(score, 0, min(len(a), len(b)), 0, min(len(a), len(b)))
    if len(a) <= len(b) and (window := _window_with(score, a, b)):
        return ScoreAlignment(score, 0, len(a), *window)
    start, stop = _window_with(score, b, a)
    return ScoreAlignment(score, start, stop, 0, len(b))


def _window_with(score: float, short: str, long: str) -> Any:
    """Whole windows come first, and then those that an end cuts short."""
    last, size = len(long) - len(short), len(short)
    starts = chain(range(last + 1), range(-1, -size, -1), range(last + 1, len(long)))
    windows = ((max(start, 0), min(start + size, len(long))) for start in starts)
    return next((each for each in windows if ratio(short, long[slice(*each)]) == score), None)
