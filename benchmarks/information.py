"""NCD against loops over stock compressors, and NGD against one query a pair."""

import csv
import gzip
import sys
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import zstandard
from scipy.cluster import hierarchy
from scipy.stats import spearmanr

import howfar as hf
from benchmarks.harness import Case, Figure
from benchmarks.texts import DATA, DICTIONARY, column

RELATIVES = {
    "udhr": ["ces slk", "gle gla", "dan nob"],
    "mammals-mtdna/34-mammals": [
        "mouse rat",
        "horse donkey",
        "graySeal harborSeal",
        "blueWhale finWhale",
    ],
}
PRIMATES = {"baboon", "chimpanzee", "gibbon", "gorilla", "human", "orangutan", "pigmyChimpanzee"}


def _loop(
    items: list[bytes], compressor: Callable[[], Callable[[bytes], bytes]], threads: int
) -> list:
    sizes = [len(compressed) for compressed in map(compressor(), items)]

    def row(i: int) -> list[float]:
        compress = compressor()
        return [
            (len(compress(items[i] + items[j])) - min(sizes[i], sizes[j])) / max(sizes[i], sizes[j])
            for j in range(i + 1, len(items))
        ]

    # On short items, threads would only fight over the GIL.
    with ThreadPoolExecutor(threads if len(items[0]) > 1000 else 1) as pool:
        return list(pool.map(row, range(len(items))))


def _speed(label: str, items: list[bytes]) -> Iterator[Case]:
    peers = {
        "zlib": (10, lambda: zlib.compress),
        "zstd": (2, lambda: zstandard.ZstdCompressor(3).compress),
    }
    for name, (target, compressor) in peers.items():
        yield Case(
            f"NCD matrix against a {name} loop",
            f"ncd {label} {name}",
            target,
            lambda n: hf.pairwise(items, metric="ncd", workers=n),
            {name: lambda n, compressor=compressor: _loop(items, compressor, n)},
            agree=None,
        )


def _partners(label: str, queries: list[str], items: list[str], right: list[set[int]]) -> Figure:
    def share(metric: hf.NCD) -> float:
        best = hf.nearest(queries, items, metric, k=1).indices[:, 0]
        return np.mean([found in wanted for found, wanted in zip(best, right, strict=True)])

    ours, theirs = share(hf.NCD()), share(hf.NCD("zlib"))
    return Figure(f"NCD finds the partner in {label}; with zlib", f"{ours:.1%}; {theirs:.1%}")


def _relatives(folder: str) -> Figure:
    paths = sorted((DATA / folder).iterdir())
    names = np.array([path.stem for path in paths])
    nearest = dict(zip(names, names[hf.nearest(paths, metric="ncd").indices[:, 0]], strict=True))
    checks = [nearest[a] == b or nearest[b] == a for a, b in map(str.split, RELATIVES[folder])]
    if "human" in names:
        tree = hierarchy.linkage(hf.pairwise(paths, metric="ncd", condensed=True), "average")
        branches = [set(names[node.pre_order()]) for node in hierarchy.to_tree(tree, rd=True)[1]]
        checks.append(PRIMATES in branches)
    return Figure(
        f"Known relatives that NCD finds in `{folder}`", f"{sum(checks)} of {len(checks)}"
    )


def _compression() -> Iterator[Case | Figure]:
    abt, buy = (
        dict(
            zip(
                *(column(DATA / "abt-buy" / name, key, "latin-1") for key in ("id", "name")),
                strict=True,
            )
        )
        for name in ("Abt.csv", "Buy.csv")
    )
    truth = DATA / "abt-buy" / "abt_buy_perfectMapping.csv"
    links = list(zip(column(truth, "idAbt"), column(truth, "idBuy"), strict=True))
    place = {key: n for n, key in enumerate(buy)}
    right = [{place[b] for a, b in links if a == key} for key in abt]
    pairs = DATA / "pawsx-zh" / "dev_2k.tsv"
    first, second = (
        column(pairs, name, delimiter="\t", quoting=csv.QUOTE_NONE)[:600]
        for name in ("sentence1", "sentence2")
    )
    yield _partners("Abt-Buy", list(abt.values()), list(buy.values()), right)
    yield _partners(
        "PAWS-X",
        first,
        second,
        [{j for j, text in enumerate(second) if text == own} for own in second],
    )
    for folder in RELATIVES:
        yield _relatives(folder)
        yield from _speed(folder, [path.read_bytes() for path in sorted((DATA / folder).iterdir())])
    yield from _speed("names", [name.encode() for name in abt.values()][:500])
    yield from _speed("sentences", [sentence.encode() for sentence in first][:400])


def dictionary_entries() -> list[str]:
    digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

    def number(text: str) -> int:
        return sum(digits.index(digit) << 6 * place for place, digit in enumerate(text[::-1]))

    whole = gzip.decompress(DICTIONARY.with_suffix(".dict.dz").read_bytes())
    lines = DICTIONARY.with_suffix(".index").read_text("latin-1").splitlines()
    spans = sorted({tuple(map(number, line.split("\t")[1:3])) for line in lines})
    return [whole[start : start + length].decode("latin-1") for start, length in spans]


def _hits() -> Iterator[Case | Figure]:
    entries = dictionary_entries()
    corpus = hf.Corpus(entries)
    metric, rated = hf.NGD(corpus), DATA / "wordsim353" / "combined.csv"
    scores = hf.paired(column(rated, "Word 1"), column(rated, "Word 2"), metric, similarity=True)
    people = np.array(column(rated, "Human (mean)"), float)
    rho = spearmanr(scores, people, nan_policy="omit").statistic
    yield Figure(
        "NGD on GCIDE against WordSim-353",
        f"Spearman {rho:.2f}, on the {np.isfinite(scores).sum()} pairs whose words occur",
    )
    cities = ["Chicago", "London", "New York", "Paris"]
    found = hf.pairwise(["big apple"], cities, metric)[0]
    yield Figure('The nearest of four cities to "big apple", by NGD', cities[found.argmin()])

    words = Counter(
        word for entry in entries[::10] for word in entry.lower().split() if word.isalpha()
    )
    common = [word for word, _ in words.most_common(2000)]
    for label, terms in (("frequent", common[20:220]), ("mixed", common[5::10])):
        yield Case(
            "NGD matrix of 200 terms",
            f"ngd {label} terms",
            50,
            lambda n, terms=terms: hf.pairwise(terms, metric=metric, condensed=True, workers=n),
            {"An FTS5 query a pair": lambda n, terms=terms: _pair_by_pair(corpus, terms)},
            threads=(1,),
        )


def _pair_by_pair(corpus: hf.Corpus, terms: list[str]) -> np.ndarray:
    with corpus._transaction() as database:
        query = "SELECT count(*) FROM documents WHERE documents MATCH ?"
        alone = {a: database.execute(query, [f'"{a}"']).fetchone()[0] for a in terms}
        counts = [
            (alone[a], alone[b], database.execute(query, [f'"{a}" AND "{b}"']).fetchone()[0])
            for a, b in combinations(terms, 2)
        ]
    return hf.ngd_from_counts(*np.transpose(counts), len(corpus))


def cases() -> Iterator[Case | Figure]:
    if not (DATA.exists() and DICTIONARY.with_suffix(".index").exists()):
        print("information: skipped; see docs/performance.md for the data", file=sys.stderr)
        return
    yield from _compression()
    yield from _hits()
