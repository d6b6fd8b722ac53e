"""Joins at one or two edits, against symscan."""

import random
from collections.abc import Iterator
from functools import cache

import symscan

import howfar as hf
from benchmarks import harness, texts
from benchmarks.harness import Case, Result


@cache
def _strings(kind: str, count: int) -> list[str]:
    chance = random.Random(count)
    if kind == "barcodes":
        return ["".join(chance.choices("ACGT", k=16)) for _ in range(count)]
    if kind == "shared start":
        return [f"ORDER-{chance.randrange(10**9):09}" for _ in range(count)]
    words = [word for word in texts.words(2 * count) if word.isascii()]
    if kind == "words":
        return words[:count]
    firsts, lasts = words[:300], words[300:5000]
    return [f"{chance.choice(firsts)} {chance.choice(lasts)}" for _ in range(count)]


def _timed(kind: str, count: int, metric: str, edits: int, threads: int) -> Result:
    items = _strings(kind.removeprefix("two sets of "), count)
    sides = [items[::2], items[1::2]] if kind.startswith("two") else [items]
    peer = symscan.get_neighbors_across if sides[1:] else symscan.get_neighbors_within
    case = Case(
        f"`within` {'one edit' if edits == 1 else 'two edits'}, {metric}, 50,000 to a million",
        _label(kind, count, metric, edits),
        2,
        lambda n: len(hf.within(*sides, metric=metric, max_distance=edits, workers=n).left),
        {"symscan": lambda n: len(peer(*sides, edits, metric)[0])},
        int.__eq__,
    )
    return harness.run(case, threads)


def _label(kind: str, count: int, metric: str, edits: int) -> str:
    return f"{metric} {edits} {kind} {count}"


def cases() -> Iterator[harness.Elsewhere]:
    jobs = [
        (kind, count, metric, edits)
        for kind, counts, metrics in [
            ("words", (50_000, 300_000), ["levenshtein"]),
            ("names", (50_000, 300_000), ["levenshtein"]),
            ("barcodes", (50_000, 1_000_000), ["levenshtein", "hamming"]),
            ("two sets of barcodes", (300_000,), ["levenshtein", "hamming"]),
            ("shared start", (50_000, 300_000), ["levenshtein", "hamming"]),
        ]
        for count in counts
        for metric in metrics
        for edits in (1, 2)
    ]
    for job in jobs:
        yield harness.Elsewhere(_label(*job), _timed, job)
