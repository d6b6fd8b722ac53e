"""Every sequence metric, through every operation, on inputs of odd shapes."""

import random
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from rapidfuzz import process

import howfar as hf
from benchmarks import texts
from benchmarks.harness import Case, Work
from benchmarks.strings import SCORERS, agreeing


def _inputs(titles: list[str], words: list[str]) -> dict[str, tuple[Any, Any]]:
    chance = random.Random(7)
    names = [" ".join(chance.sample(words, 2)) for _ in range(20_011)]
    skewed = [
        " ".join(chance.sample(words, min(int(chance.paretovariate(1)), 300))) for _ in range(700)
    ]
    return {
        "ten items": (names[:10], names[10:20]),
        "seventy items": (names[:71], names[100:167]),
        "one against a hundred": (names[:1], names[1:101]),
        "one against many": (names[:1], names),
        "many against three": (names, names[:3]),
        "odd sizes": (titles[:97], titles[200:411]),
        "skewed lengths": (skewed[:251], skewed[251:]),
        "frames": (pd.Series(names[:211]), pd.Series(names[300:709])),
        "many duplicates": (chance.choices(names[:30], k=211), chance.choices(names[:30], k=607)),
    }


def _without_bonus_ties(ours: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """RapidFuzz may deny Winkler's bonus to a Jaro similarity of just 0.7, which shifts its row."""
    kept = ~np.isclose(ours[..., None], [0.73, 0.76, 0.79, 0.82]).any(axis=(1, 2))
    return np.where(kept[:, None], ours, theirs), theirs


def _cases(name: str, kind: str, a: Any, b: Any) -> Iterator[Case]:
    scorer = SCORERS[name]
    similarity, agree = scorer.__name__ != "distance", agreeing(scorer)
    options = {"metric": hf.metric(name), "similarity": similarity}

    def case(operation: str, ours: Work, peer: Work, agree: Any = agree, **more: Work) -> Case:
        label, peers = f"{operation} {name}: {kind}", {"RapidFuzz": peer, **more}
        return Case(f"Odd strings: {operation}", label, 1, ours, peers, agree)

    yield case(
        "pairwise",
        lambda n: hf.pairwise(a, b, workers=n, **options),
        lambda n: process.cdist(a, b, scorer=scorer, workers=n),
    )
    if 10 <= len(a) <= len(b):
        part = b[: len(a)]
        yield case(
            "paired",
            lambda n: hf.paired(a, part, workers=n, **options),
            lambda n: process.cpdist(a, part, scorer=scorer, workers=n),
        )
    for operation, k in {"nearest": min(5, len(b) - 1), "large k": len(b) // 3}.items():
        if operation == "nearest" or k >= 100:
            yield case(
                operation,
                lambda n, k=k: hf.nearest(a, b, k=k, workers=n, **options).scores,
                lambda n, k=k: process.Matcher(b, scorer).topk(a, k, workers=n).scores,
                (lambda ours, theirs: agree(*_without_bonus_ties(ours, theirs)))
                if name == "jaro_winkler"
                else agree,
            )
    scores = hf.pairwise(a, b, **options)
    limit = float(np.quantile(scores, 0.98 if similarity else 0.02, method="nearest"))
    threshold = {"min_similarity" if similarity else "max_distance": limit}
    cutoff = (
        limit * 100
        if scorer.__name__.lower().endswith("ratio")
        else limit
        if similarity
        else int(limit)
    )
    yield case(
        "within",
        lambda n: hf.within(a, b, name, workers=n, **threshold),
        lambda n: process.Matcher(b, scorer).within(a, score_cutoff=cutoff, workers=n),
        None,
    )


def cases() -> Iterator[Case]:
    if not (found := texts.collections()):
        return
    for name in SCORERS:
        for kind, sides in _inputs(found["titles"], found["words"]).items():
            if name == "hamming":
                sides = [type(side)([item.ljust(24)[:24] for item in side]) for side in sides]
            yield from _cases(name, kind, *sides)
