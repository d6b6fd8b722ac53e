"""RapidFuzz's scorers, from 0 to 100."""

from collections.abc import Callable
from typing import Any

from howfar.compat.rapidfuzz.percentages import PERCENTAGES
from howfar.compat.rapidfuzz.texts import Processor, as_texts, processed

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
