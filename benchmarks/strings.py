"""Every sequence metric in the registry, against RapidFuzz."""

from collections.abc import Callable, Iterator
from itertools import cycle, islice
from typing import Any

import numpy as np
import polyleven
from rapidfuzz import distance, fuzz, process

import howfar as hf
from benchmarks import texts
from benchmarks.harness import Case, one_at_a_time
from howfar.measures.sequence import SequenceMetric

SCORERS = {
    "hamming": distance.Hamming.distance,
    "levenshtein": distance.Levenshtein.distance,
    "indel": distance.Indel.distance,
    "osa": distance.OSA.distance,
    "damerau_levenshtein": distance.DamerauLevenshtein.distance,
    "jaro": distance.Jaro.similarity,
    "jaro_winkler": distance.JaroWinkler.similarity,
    "token_sort": fuzz.token_sort_ratio,
    "token_set": fuzz.token_set_ratio,
    "wratio": fuzz.WRatio,
    "partial_ratio": fuzz.partial_ratio,
}
HEADLINE = {"levenshtein", "indel", "jaro_winkler"}
SLOW = {"partial_ratio": 4, "token_set": 3, "wratio": 4}


def agreeing(scorer: Callable[..., float]) -> Callable[[Any, Any], bool]:
    scale = 100 if scorer.__name__.lower().endswith("ratio") else 1
    # A Jaro similarity of exactly 0.7 gets Winkler's bonus here, and may not in RapidFuzz.
    return lambda ours, theirs: np.isclose(np.multiply(ours, scale), theirs).mean() > 0.999


def _cases(name: str, kind: str, items: list[str]) -> Iterator[Case]:
    metric, scorer = hf.metric(name), SCORERS[name]
    length = round(np.mean([len(item) for item in items[:1000]]))
    if name == "hamming":
        items = [item.ljust(length)[:length] for item in items]
    similarity, agree = scorer.__name__ != "distance", agreeing(scorer)
    options = {"metric": metric, "similarity": similarity}

    def take(count: int, skip: int = 0) -> list[str]:
        return list(islice(cycle(items), skip, skip + count))

    def matrix(row: str, target: float, rows: int, columns: int) -> Case:
        a, b = take(rows), take(columns, skip=len(items) // 2)
        return Case(
            row,
            f"pairwise {name} {kind} {rows}x{columns}",
            target,
            lambda n: hf.pairwise(a, b, workers=n, **options),
            {"RapidFuzz": lambda n: process.cdist(a, b, scorer=scorer, workers=n)},
            agree,
        )

    side = int(min(2000, 70_000 / length) / SLOW.get(name, 1))
    if name in HEADLINE:
        yield matrix(f"`pairwise`: {name}, words to 1,000 characters", 2, side + 3, side - 2)
    else:
        yield matrix("`pairwise`: the other string metrics", 1, side + 3, side - 2)
    count = int(min(100_000, 1e6 / length) / SLOW.get(name, 1) ** (1 if length < 100 else 2))
    for shape in ((1, count), (count, 3)):
        yield matrix("`pairwise` of strings, lopsided", 1, *shape)

    a, b = take(count), take(count, skip=len(items) // 2)
    yield Case(
        "`paired` strings",
        f"paired {name} {kind}",
        1.5 if name in HEADLINE else 1,
        lambda n: hf.paired(a, b, workers=n, **options),
        {"RapidFuzz": lambda n: process.cpdist(a, b, scorer=scorer, workers=n)},
        agree,
    )
    a_few, b_few = a[: count // 5], b[: count // 5]
    peers = {"RapidFuzz": scorer} | (
        {"polyleven": polyleven.levenshtein} if name == "levenshtein" else {}
    )
    yield Case(
        "One pair of strings",
        f"one pair {name} {kind}",
        1,
        one_at_a_time(metric.similarity if similarity else metric.distance, a_few, b_few),
        {peer: one_at_a_time(function, a_few, b_few) for peer, function in peers.items()},
        agree,
        threads=(1,),
        calls=len(a_few),
    )


def cases() -> Iterator[Case]:
    collections = texts.collections()
    for name in hf.metrics():
        if isinstance(hf.metric(name), SequenceMetric):
            for kind, items in collections.items():
                yield from _cases(name, kind, items)
