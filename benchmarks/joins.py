"""Searches on texts, and the operations that are built on `within`."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from datasketch import MinHash, MinHashLSH
from rapidfuzz import distance, process
from sklearn.feature_extraction.text import TfidfVectorizer
from sparse_dot_topn import sp_matmul_topn

import howfar as hf
from benchmarks import texts
from benchmarks.harness import Case

SCORERS = {
    "levenshtein": distance.Levenshtein,
    "indel": distance.Indel,
    "jaro_winkler": distance.JaroWinkler,
}


def _about_as_many(ours: int, theirs: int) -> bool:
    """Peers round scores that are on the threshold either way."""
    return abs(ours - theirs) <= 0.05 * ours


def _strings(
    kind: str, queries: list[str], items: list[str], name: str, threshold: float
) -> Iterator[Case]:
    edits = isinstance(threshold, int)
    scorer = SCORERS[name].distance if edits else SCORERS[name].normalized_similarity
    limit: dict[str, Any] = {"max_distance" if edits else "min_similarity": threshold}
    label = f"{name} {threshold} {kind} {len(queries)}x{len(items)}"

    def peer(n: int) -> int:
        return len(
            process.Matcher(items, scorer).within(queries, score_cutoff=threshold, workers=n).scores
        )

    yield Case(
        "`within` and `nearest` of strings, to 2 edits or from 0.85",
        f"within {label}",
        10,
        lambda n: len(hf.within(queries, items, name, workers=n, **limit).left),
        {"RapidFuzz": peer},
        _about_as_many,
    )
    if name == "levenshtein":
        yield Case(
            "`within` and `nearest` of strings, to 2 edits or from 0.85",
            f"nearest {label}",
            10,
            lambda n: hf.nearest(queries, items, name, workers=n, **limit),
            {
                "RapidFuzz": lambda n: process.Matcher(items, scorer).topk(
                    queries, 5, score_cutoff=threshold, workers=n
                )
            },
            None,
        )


def _best_strings(kind: str, queries: list[str], items: list[str]) -> Iterator[Case]:
    for name, scorer in (
        ("levenshtein", distance.Levenshtein.distance),
        ("jaro_winkler", distance.JaroWinkler.distance),
    ):
        ours, theirs, few = hf.Index(items, name), process.Matcher(items, scorer), queries[:50]
        yield Case(
            "`Index.nearest`, one string",
            f"Index {name} {kind}",
            2,
            lambda n, ours=ours, few=few: [ours.nearest([query]).scores for query in few],
            {
                "RapidFuzz": lambda n, theirs=theirs, few=few: [
                    theirs.topk([query], 5).scores for query in few
                ]
            },
            threads=(1,),
            calls=len(few),
        )
        yield Case(
            "`nearest` of strings, without a threshold",
            f"best {name} {kind}",
            2,
            lambda n, name=name: hf.nearest(queries[:3000], items, name, workers=n).scores,
            {
                "RapidFuzz": lambda n, scorer=scorer: (
                    process.Matcher(items, scorer).topk(queries[:3000], 5, workers=n).scores
                )
            },
            None,
        )


def _tfidf_peer(titles: list[str], threads: int) -> int:
    rows = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32).fit_transform(
        titles
    )
    return sp_matmul_topn(rows, rows.T.tocsr(), top_n=50, threshold=0.8, n_threads=threads).nnz


def _minhash_peer(sets: list[set[str]]) -> int:
    index = MinHashLSH(threshold=0.7, num_perm=128)
    hashes = MinHash.bulk([[word.encode() for word in each] for each in sets], num_perm=128)
    for n, each in enumerate(hashes):
        index.insert(n, each)
    return sum(len(index.query(each)) for each in hashes)


def _built_on_within(titles: list[str], words: list[str]) -> Iterator[Case]:
    def case(label: str, ours: Any, within: Any) -> Case:
        return Case(
            "`groups`, `match` and `Record`",
            label,
            1 / 1.5,
            ours,
            {"Our own `within`": within},
            None,
        )

    for name, items, limit in (
        ("levenshtein", words, {"max_distance": 2}),
        ("tfidf_cosine", titles, {"min_similarity": 0.7}),
    ):
        for linkage in ("single", "leader"):
            yield case(
                f"groups {linkage} {name}",
                lambda n, a=(items, name), o=limit | {"linkage": linkage}: hf.groups(
                    *a, workers=n, **o
                ),
                lambda n, a=(items, None, name), o=limit: hf.within(*a, workers=n, **o),
            )
    for name, items, limit in (
        ("levenshtein", words, {"max_distance": 2}),
        ("tfidf_cosine", titles[:20_000], {"min_similarity": 0.3}),
    ):
        sides = items[::2], items[1::2], name
        for unique in (False, True):
            yield case(
                f"match one_to_one={unique} {name}",
                lambda n, a=sides, o=limit | {"one_to_one": unique}: hf.match(*a, workers=n, **o),
                lambda n, a=sides, o=limit: hf.within(*a, workers=n, **o),
            )
    table = {"title": titles[:30_000], "word": words[:30_000]}
    metrics = {"title": "levenshtein", "word": "jaro_winkler"}
    yield case(
        "Record",
        lambda n: hf.within(table, metric=hf.Record(metrics), min_similarity=0.85, workers=n),
        lambda n: [
            hf.within(table[key], metric=metrics[key], min_similarity=0.85, workers=n)
            for key in table
        ],
    )


def cases() -> Iterator[Case]:
    if not (texts.DATA.exists() and texts.WORD_LIST.exists()):
        print("joins: skipped; see docs/performance.md for the data", file=sys.stderr)
        return
    words, titles = texts.words(120_000), texts.citations()
    places = texts.column(texts.DATA / "china-places" / "streets.csv", "name")
    for name, threshold in (
        ("levenshtein", 1),
        ("levenshtein", 2),
        ("levenshtein", 0.85),
        ("indel", 0.85),
        ("jaro_winkler", 0.9),
    ):
        yield from _strings("words", words[:20_000], words[20_000:], name, threshold)
    yield from _strings("titles", titles[:4000], titles[4000:], "levenshtein", 0.85)
    yield from _strings("Chinese places", places[::2], places[1::2], "levenshtein", 1)
    yield from _best_strings("words", words[:20_000], words[20_000:])
    yield from _best_strings("titles", titles[:500], titles[4000:])
    yield Case(
        "TF-IDF `within` 0.8, 40,000 titles",
        "tfidf titles",
        3,
        lambda n: hf.within(titles[:40_000], metric="tfidf_cosine", min_similarity=0.8, workers=n),
        {"sparse_dot_topn": lambda n: _tfidf_peer(titles[:40_000], n)},
        None,
    )
    sets = [set(title.lower().split()) for title in titles]
    yield Case(
        "Jaccard `within` 0.7, 64,000 titles' words",
        "jaccard titles",
        5,
        lambda n: hf.within(sets, metric="jaccard", min_similarity=0.7, workers=n),
        {"datasketch": lambda n: _minhash_peer(sets)},
        None,
    )
    yield from _built_on_within(titles[:40_000], words[:60_000])
