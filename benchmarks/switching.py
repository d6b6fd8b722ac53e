"""`compat.rapidfuzz` against RapidFuzz."""

from collections.abc import Iterator
from typing import Any

import rapidfuzz

from benchmarks import texts
from benchmarks.harness import Case
from howfar.compat.rapidfuzz import process

SCORERS = "ratio", "WRatio", "token_sort_ratio", "token_set_ratio", "partial_ratio"


def _cases(name: str, label: str, queries: list[str], choices: list[str]) -> Iterator[Case]:
    scorer = getattr(rapidfuzz.fuzz, name)

    def extracting(module: Any) -> Any:
        return lambda n: [module.extract(q, choices, scorer=scorer, workers=n) for q in queries[:5]]

    def matrix(module: Any) -> Any:
        return lambda n: module.cdist(queries, choices, scorer=scorer, workers=n)

    label = f"{name} {len(choices)} {label}"
    peer = {"RapidFuzz": extracting(rapidfuzz.process)}
    yield Case(f"extract, {name}", f"extract {label}", 1.5, extracting(process), peer, list.__eq__)
    peer = {"RapidFuzz": matrix(rapidfuzz.process)}
    yield Case(f"cdist, {name}", f"cdist {label}", 1.5, matrix(process), peer)


def cases() -> Iterator[Case]:
    for label, items in texts.collections().items():
        if label not in ("words", "titles", "Chinese sentences"):
            continue
        for name in SCORERS:
            for count in (1000, 10_000):
                yield from _cases(name, label, items[-30:], (items * 10)[:count])
