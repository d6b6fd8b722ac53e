"""`compat.rapidfuzz` against RapidFuzz."""

import random
from collections.abc import Iterator
from typing import Any

import rapidfuzz

from benchmarks import texts
from benchmarks.harness import Case
from howfar.compat.rapidfuzz import process, utils

SCORERS = "ratio", "WRatio", "token_sort_ratio", "token_set_ratio", "partial_ratio"


def _cases(name: str, label: str, queries: list[str], choices: list[str]) -> Iterator[Case]:
    scorer = getattr(rapidfuzz.fuzz, name)

    def extracting(module: Any) -> Any:
        return lambda n: [module.extract(q, choices, scorer=scorer, workers=n) for q in queries[:5]]

    def matrix(module: Any) -> Any:
        return lambda n: module.cdist(queries, choices, scorer=scorer, workers=n)

    label = f"{name} {len(choices)} {label}"
    peer = {"RapidFuzz": extracting(rapidfuzz.process)}
    yield Case(
        f"`extract` by `{name}`", f"extract {label}", 1.5, extracting(process), peer, list.__eq__
    )
    peer = {"RapidFuzz": matrix(rapidfuzz.process)}
    yield Case(f"`cdist` of 30 queries by `{name}`", f"cdist {label}", 1.5, matrix(process), peer)


def _other_calls(name: str, label: str, queries: list[str], choices: list[str]) -> Iterator[Case]:
    scorer = getattr(rapidfuzz.fuzz, name)
    calls = {
        "`extract` among 10": ("extract", 10, {}),
        "`extract` with `default_process`": ("extract", 10_000, {"processor": True}),
        "`extractOne`": ("extractOne", 10_000, {}),
        "`extractOne` with a cutoff of 88": ("extractOne", 10_000, {"score_cutoff": 88}),
    }

    def searching(module: Any, tools: Any, function: str, count: int, options: Any) -> Any:
        search, some = getattr(module, function), choices[:count]
        if "processor" in options:
            options = {"processor": tools.default_process}
        return lambda n: [search(query, some, scorer=scorer, **options) for query in queries]

    for row, call in calls.items():
        yield Case(
            f"{row}, by `{name}`",
            f"{row} {name} {label}",
            1,
            searching(process, utils, *call),
            {"RapidFuzz": searching(rapidfuzz.process, rapidfuzz.utils, *call)},
            list.__eq__,
            threads=(1,),
            calls=len(queries),
        )


def cases() -> Iterator[Case]:
    for label, items in texts.collections().items():
        if label not in ("words", "titles", "Chinese sentences"):
            continue
        for name in SCORERS:
            for count in (1000, 10_000):
                yield from _cases(name, label, items[-30:], (items * 10)[:count])
        queries = [texts.mistyped(item, random.Random(item)) for item in items[100:2000:400]]
        for name in SCORERS[:2]:
            yield from _other_calls(name, label, queries, (items * 10)[:10_000])
