"""RapidFuzz's searches and matrices. They take its own scorers too."""

from collections.abc import Iterable, Iterator
from itertools import batched
from operator import index
from typing import Any

import numpy as np

from howfar.compat.rapidfuzz.fuzz import WRatio, ratio
from howfar.compat.rapidfuzz.matcher import Matcher, TopKResult, WithinResult
from howfar.compat.rapidfuzz.matrices import finished, matrix, result_type
from howfar.compat.rapidfuzz.processing import ready_to_score
from howfar.compat.rapidfuzz.scorers import scorer_for
from howfar.compat.rapidfuzz.scoring import best_first, of_pairs, of_present, passing
from howfar.compat.rapidfuzz.texts import Processor, keys_and_items, processed

__all__ = [
    "Matcher",
    "TopKResult",
    "WithinResult",
    "cdist",
    "cpdist",
    "extract",
    "extractOne",
    "extract_iter",
]

type Match = tuple[Any, Any, Any]
"""A choice, its score, and its place or its key."""
type Options = dict[str, Any] | None

_AT_ONCE = 1024


def extract(
    query: Any,
    choices: Any,
    *,
    scorer: Any = WRatio,
    processor: Processor = None,
    limit: int | None = 5,
    score_cutoff: float | None = None,
    score_hint: float | None = None,
    workers: int = 1,
    scorer_kwargs: Options = None,
) -> list[Match]:
    """The best choices, best first. `choices` may be a mapping.

    >>> extract("colour", ["dolor", "color"], limit=1)
    [('color', 90.909..., 1)]
    """
    (keys, items), how = keys_and_items(choices), scorer_for(scorer, scorer_kwargs)
    if (most := len(items) if limit is None else index(limit)) < 0:
        raise ValueError(f"limit must be at least 0, or None, not {limit}")
    how, asked, among = ready_to_score(how, processor, [query], items)
    scores = of_present(asked, among, how, score_cutoff, workers, most)
    places, best = best_first(scores, how, score_cutoff, min(most, len(items)))
    found, plain = zip(places.tolist()[0], best.tolist()[0], strict=True), how.score_type
    return [(items[n], plain(score), keys[n] if keys else n) for n, score in found if n >= 0]


def extractOne(
    query: Any,
    choices: Any,
    *,
    scorer: Any = WRatio,
    processor: Processor = None,
    score_cutoff: float | None = None,
    score_hint: float | None = None,
    workers: int = 1,
    scorer_kwargs: Options = None,
) -> Match | None:
    """The first of the best choices, or None.

    >>> extractOne("cat", {"pet": "cat", "vehicle": "cart"})
    ('cat', 100.0, 'pet')
    """
    found = extract(
        query,
        choices,
        scorer=scorer,
        processor=processor,
        limit=1,
        score_cutoff=score_cutoff,
        workers=workers,
        scorer_kwargs=scorer_kwargs,
    )
    return found[0] if found else None


def extract_iter(
    query: Any,
    choices: Any,
    *,
    scorer: Any = WRatio,
    processor: Processor = None,
    score_cutoff: float | None = None,
    score_hint: float | None = None,
    scorer_kwargs: Options = None,
) -> Iterator[Match]:
    """Each choice that meets the cutoff, in order. It reads up to 1,024 choices ahead.

    >>> list(extract_iter("cat", ["dog", "cat"], score_cutoff=50))
    [('cat', 100.0, 1)]
    """
    how, asked = scorer_for(scorer, scorer_kwargs), processed([query], processor)
    keyed = choices.items() if hasattr(choices, "items") else enumerate(choices)
    for batch in batched(keyed, _AT_ONCE, strict=False):
        items = [item for _, item in batch]
        (scores,) = of_present(asked, processed(items, processor), how, score_cutoff, 1)
        for n in passing(scores, how, score_cutoff).tolist():
            yield items[n], how.score_type(scores[n]), batch[n][0]


def cdist(
    queries: Iterable[Any],
    choices: Iterable[Any],
    *,
    scorer: Any = ratio,
    processor: Processor = None,
    score_cutoff: float | None = None,
    score_hint: float | None = None,
    score_multiplier: float = 1,
    dtype: Any = None,
    workers: int = 1,
    scorer_kwargs: Options = None,
    out: Any = None,
) -> np.ndarray:
    """Each query's score with each choice.

    >>> cdist(["cat"], ["cat", "dog"])
    array([[100.,   0.]], dtype=float32)
    """
    how, left, right = ready_to_score(
        scorer_for(scorer, scorer_kwargs), processor, queries, choices
    )
    return matrix((left, right), how, score_cutoff, score_multiplier, dtype, workers, out)


def cpdist(
    queries: Iterable[Any],
    choices: Iterable[Any],
    *,
    scorer: Any = ratio,
    processor: Processor = None,
    score_cutoff: float | None = None,
    score_hint: float | None = None,
    score_multiplier: float = 1,
    dtype: Any = None,
    workers: int = 1,
    scorer_kwargs: Options = None,
) -> np.ndarray:
    """Each query's score with the choice at its own place.

    >>> cpdist(["cat", "cat"], ["cat", "dog"])
    array([100.,   0.], dtype=float32)
    """
    how, left, right = ready_to_score(
        scorer_for(scorer, scorer_kwargs), processor, queries, choices
    )
    if len(left) != len(right):
        raise ValueError(f"there are {len(left):,} queries, but {len(right):,} choices")
    kind, scores = result_type(dtype, how), of_pairs(left, right, how, score_cutoff, workers)
    return finished(scores, how, score_cutoff, score_multiplier, kind)
