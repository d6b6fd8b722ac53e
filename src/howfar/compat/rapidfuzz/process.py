"""RapidFuzz's searches and matrices. They take its own scorers too."""

from collections.abc import Iterable, Iterator
from itertools import batched
from operator import index
from typing import Any

import numpy as np

from howfar.compat.rapidfuzz.fuzz import WRatio, ratio
from howfar.compat.rapidfuzz.scorers import Scorer, scorer_for
from howfar.compat.rapidfuzz.texts import Processor, as_texts, processed
from howfar.items.missing import is_missing
from howfar.operations.matrix import pairwise
from howfar.operations.pairs import paired

__all__ = ["cdist", "cpdist", "extract", "extractOne", "extract_iter"]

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
    if hasattr(choices, "items"):
        keys, items = [key for key, _ in choices.items()], [item for _, item in choices.items()]
    else:
        keys, items = None, processed(choices, None)
    how, most = scorer_for(scorer, scorer_kwargs), len(items) if limit is None else index(limit)
    scores, places = _passing(query, items, how, processor, score_cutoff, workers)
    if 0 < most < len(places):
        ranks = scores[places] * how.sign
        places = places[ranks <= np.partition(ranks, most - 1)[most - 1]]
    best = places[np.argsort(scores[places] * how.sign, kind="stable")][: max(most, 0)].tolist()
    return [(items[n], _plain(scores[n], how), keys[n] if keys else n) for n in best]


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
    how = scorer_for(scorer, scorer_kwargs)
    keyed = choices.items() if hasattr(choices, "items") else enumerate(choices)
    for batch in batched(keyed, _AT_ONCE, strict=False):
        items = [item for _, item in batch]
        scores, places = _passing(query, items, how, processor, score_cutoff, 1)
        yield from ((items[n], _plain(scores[n], how), batch[n][0]) for n in places.tolist())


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
) -> np.ndarray:
    """Each query's score with each choice.

    >>> cdist(["cat"], ["cat", "dog"])
    array([[100.,   0.]], dtype=float32)
    """
    how, left = scorer_for(scorer, scorer_kwargs), processed(queries, processor)
    right = left if choices is queries else processed(choices, processor)
    scores = _matrix(left, right, how, score_cutoff, workers)
    return _finished(scores, how, score_cutoff, score_multiplier, dtype)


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
    how, left = scorer_for(scorer, scorer_kwargs), processed(queries, processor)
    right = left if choices is queries else processed(choices, processor)
    if len(left) != len(right):
        raise ValueError(f"there are {len(left):,} queries, but {len(right):,} choices")
    if how.metric is None:
        scores = _called(zip(left, right, strict=True), how, score_cutoff)
    else:
        a, b = as_texts(left, right)
        scores = paired(a, b, how.metric, **_running(how, workers))
    return _finished(scores, how, score_cutoff, score_multiplier, dtype)


def _running(how: Scorer, workers: int) -> dict[str, Any]:
    threads = None if index(workers) < 0 else max(workers, 1)
    return {"similarity": how.similarity, "workers": threads, "progress": False}


def _called(pairs: Iterable[Any], how: Scorer, cutoff: float | None) -> np.ndarray:
    scores = (how.function(a, b, score_cutoff=cutoff, **how.options) for a, b in pairs)
    return np.fromiter(scores, float)


def _matrix(
    left: list[Any], right: list[Any], how: Scorer, cutoff: float | None, workers: int
) -> np.ndarray:
    """A metric gives NaN for what is missing."""
    if how.metric is None:
        pairs = ((a, b) for a in left for b in right)
        return _called(pairs, how, cutoff).reshape(len(left), len(right))
    a, b = as_texts(left, right)
    return pairwise(a, None if left is right else b, how.metric, **_running(how, workers))


def _passing(
    query: Any, items: list[Any], how: Scorer, processor: Processor, cutoff: Any, workers: int
) -> tuple[np.ndarray, np.ndarray]:
    """The items' scores, and the places of those that meet the cutoff."""
    left, right = processed([query], processor), processed(items, processor)
    cutoff = how.worst if cutoff is None else cutoff
    if how.metric is not None:
        scores = _matrix(left, right, how, cutoff, workers)[0]
    else:
        scores = np.full(len(right), np.nan)
        present = [
            n for n, item in enumerate(right) if not (is_missing(item) or is_missing(left[0]))
        ]
        scores[present] = _called(((left[0], right[n]) for n in present), how, cutoff)
    return scores, np.flatnonzero(scores >= cutoff if how.sign < 0 else scores <= cutoff)


def _plain(score: float, how: Scorer) -> float:
    return int(score) if how.is_whole else float(score)


def _finished(
    scores: np.ndarray, how: Scorer, cutoff: float | None, multiplier: float, dtype: Any
) -> np.ndarray:
    if how.metric is not None and np.isnan(scores.sum()):
        if how.is_whole:
            raise ValueError("a count of edits has no value for None. Leave those items out")
        scores[np.isnan(scores)] = how.worst
    if how.metric is not None and cutoff is not None:
        failed = scores < cutoff if how.sign < 0 else scores > cutoff
        np.copyto(scores, cutoff + 1 if how.is_whole else how.worst, where=failed)
    if multiplier != 1:
        scores *= multiplier
    kind = np.dtype((np.uint32 if how.is_whole else np.float32) if dtype is None else dtype)
    if kind.kind in "iu" and not how.is_whole:
        scores = np.trunc(scores + np.copysign(0.5, scores)).astype(np.int64)
    return scores.astype(kind, copy=False)
