"""Warping, weighted edits, alignments, and the other measures of series and of mixed rows."""

import random
from collections.abc import Callable, Iterator
from typing import Any

import gower
import numba
import numpy as np
import pandas as pd
import parasail
import stringzilla
import stringzillas
from aeon.distances import dtw_pairwise_distance
from Bio.Align import substitution_matrices
from dtaidistance import dtw, dtw_ndim
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from scipy.spatial.distance import directed_hausdorff
from scipy.stats import wasserstein_distance

import howfar as hf
from benchmarks.harness import Case, Work, one_at_a_time

AMINO_ACIDS = "ARNDCQEGHILKMFPSTWYV"
LOPSIDED = "one pair, or one item against many"


def walks(count: int, length: int, channels: int = 1, seed: int = 0) -> np.ndarray:
    steps = np.random.default_rng(seed).normal(size=(count, length, channels)).cumsum(axis=1)
    return steps[..., 0] if channels == 1 else steps


def texts(count: int, length: int, letters: str, seed: int = 0) -> list[str]:
    chance = random.Random(seed)
    lengths = (chance.randint(length * 2 // 3, length * 4 // 3) for _ in range(count))
    return ["".join(chance.choices(letters, k=n)) for n in lengths]


def _every_pair(score: Callable[[Any, Any], float], left: Any, right: Any) -> Work:
    return lambda threads: np.array([[score(a, b) for b in right] for a in left])


def _warping_peers(left: np.ndarray, right: np.ndarray, window: int | None) -> dict[str, Work]:
    both, block = (
        np.concatenate([left, right]),
        ((0, len(left)), (len(left), len(left) + len(right))),
    )

    def by_dtaidistance(threads: int) -> np.ndarray:
        matrix = (dtw if left.ndim == 2 else dtw_ndim).distance_matrix
        options = {"window": window and window + 1, "parallel": threads > 1}
        found = matrix(both, block=block, compact=True, use_c=True, **options)
        return np.reshape(found, (len(left), -1))

    sides = [np.ascontiguousarray(np.atleast_3d(side).transpose(0, 2, 1)) for side in (left, right)]

    def by_aeon(threads: int) -> np.ndarray:
        numba.set_num_threads(threads)
        share = window and (window + 0.01) / left.shape[1]
        return np.sqrt(dtw_pairwise_distance(*sides, window=share, n_jobs=threads))

    return {"dtaidistance": by_dtaidistance, "aeon": by_aeon}


def _warping(rows: int, columns: int, length: int, channels: int, window: Any) -> Iterator[Case]:
    left, right = walks(rows, length, channels, 1), walks(columns, length, channels, 2)
    label, metric = f"{rows}x{columns} of {length}x{channels} window={window}", hf.DTW(window)
    peers, is_lopsided = _warping_peers(left, right, window), min(rows, columns) == 1
    yield Case(
        f"DTW, {LOPSIDED}" if is_lopsided else "DTW `pairwise`",
        f"dtw pairwise {label}",
        1 if is_lopsided else 15,
        lambda n: hf.pairwise(left, right, metric, workers=n),
        peers,
    )
    if not is_lopsided:
        yield Case(
            "DTW `nearest`",
            f"dtw nearest {label}",
            15,
            lambda n: hf.nearest(left, right, metric, k=1, workers=n).scores[:, 0],
            {name: lambda n, peer=peer: peer(n).min(axis=1) for name, peer in peers.items()},
        )


def _weighted(rows: int, columns: int, length: int, letters: str, weights: Any) -> Case:
    left, right = texts(rows, length, letters, 1), texts(columns, length, letters, 2)
    metric, is_lopsided = hf.WeightedEdit(*weights), min(rows, columns) == 1
    options = {"scorer": Levenshtein.distance, "scorer_kwargs": {"weights": weights}}
    return Case(
        f"Weighted edits, {LOPSIDED}" if is_lopsided else "Weighted edits",
        f"weighted_edit {rows}x{columns} of {length} from {len(letters)} letters {weights}",
        1 if is_lopsided else 10,
        lambda n: hf.pairwise(left, right, metric, workers=n),
        {"RapidFuzz": lambda n: process.cdist(left, right, workers=n, **options)},
    )


def _by_stringzilla(left: list[str], right: list[str], metric: Any, letters: str) -> Work:
    classes, scores = np.zeros(256, np.uint8), np.zeros((32, 32), np.int8)
    classes[list(letters.encode())] = range(len(letters))
    for i, x in enumerate(letters):
        for j, y in enumerate(letters):
            usual = metric.match if x == y else metric.mismatch
            scores[i, j] = metric.matrix[x, y] if metric.matrix else usual
    kind = getattr(stringzillas, f"{type(metric).__name__}Scores")
    engine = kind(classes, scores, -int(metric.gap_open), -int(metric.gap_extend))
    scopes = {n: stringzillas.DeviceScope(cpu_cores=n) for n in (1, numba.config.NUMBA_NUM_THREADS)}
    return lambda n: engine(stringzilla.Strs(left), stringzilla.Strs(right), device=scopes[n])


def _by_parasail(left: list[str], right: list[str], metric: Any, method: str, bits: str) -> Work:
    mode = "sw" if metric.name == "smith_waterman" else "nw"
    align = getattr(parasail, f"{mode}_{method}_profile_{bits}")
    make_profile = getattr(parasail, f"profile_create_{bits}")
    gaps = int(metric.gap_open), int(metric.gap_extend)
    plain = parasail.matrix_create("ACGT", int(metric.match), int(metric.mismatch))
    matrix = parasail.blosum62 if metric.matrix else plain

    def work(threads: int) -> Any:
        profiles = (make_profile(query, matrix) for query in left)
        return [[align(profile, b, *gaps).score for b in right] for profile in profiles]

    return work


def _aligned(rows: int, columns: int, length: int, metric: Any) -> Case:
    letters = AMINO_ACIDS if metric.matrix else "ACGT"
    left, right = texts(rows, length, letters, 1), texts(columns, length, letters, 2)
    # Its striped method gives wrong scores where opening a gap costs no more than extending it.
    methods = ("striped", "scan") if metric.gap_open > metric.gap_extend else ("scan",)
    peers = {
        f"parasail: {method} {bits}": _by_parasail(left, right, metric, method, bits)
        for method in methods
        for bits in ("16", "sat")
    }
    peers["StringZilla"] = _by_stringzilla(left, right, metric, letters)
    is_lopsided = min(rows, columns) == 1
    return Case(
        f"Alignments, {LOPSIDED}" if is_lopsided else "Alignments",
        f"{metric.name} {rows}x{columns} of {length} from {len(letters)} open={metric.gap_open:g}",
        1 if is_lopsided else 2,
        lambda n: hf.pairwise(left, right, metric, similarity=True, workers=n),
        peers,
    )


def _one_pair(metric: Any, peer: str, score: Any, left: Any, right: Any) -> Case:
    return Case(
        "DTW, weighted edits and alignments through `m.distance`",
        f"one pair {metric.name} of {len(left[0])}",
        1,
        one_at_a_time(metric.similarity if peer == "parasail" else metric.distance, left, right),
        {peer: one_at_a_time(score, left, right)},
        threads=(1,),
        calls=len(left),
    )


def _single_pairs() -> Iterator[Case]:
    def weighted(a: str, b: str) -> float:
        return Levenshtein.distance(a, b, weights=(1, 2, 2))

    def aligned(a: str, b: str) -> float:
        return parasail.sw_striped_16(a, b, 11, 1, parasail.blosum62).score

    local = hf.SmithWaterman(gap_open=11, matrix=substitution_matrices.load("BLOSUM62"))
    for length in (8, 40, 300):
        sides = [texts(50, length, AMINO_ACIDS, seed) for seed in (1, 2)]
        yield _one_pair(hf.WeightedEdit(1, 2, 2), "RapidFuzz", weighted, *sides)
        yield _one_pair(local, "parasail", aligned, *sides)
        sides = [list(walks(50, length, seed=seed)) for seed in (1, 2)]
        yield _one_pair(hf.DTW(), "dtaidistance", dtw.distance_fast, *sides)


def _against_scipy(
    name: str, label: str, target: float, metric: Any, score: Any, items: Any
) -> Case:
    left, right = items[: len(items) // 3], items[len(items) // 3 :]
    return Case(
        name,
        f"{metric.name} {len(left)}x{len(right)} {label}",
        target,
        lambda n: hf.pairwise(left, right, metric, workers=n),
        {"SciPy": _every_pair(score, left, right)},
    )


def _unordered() -> Iterator[Case]:
    def both_ways(a: np.ndarray, b: np.ndarray) -> float:
        return max(directed_hausdorff(a, b)[0], directed_hausdorff(b, a)[0])

    chance = np.random.default_rng(0)
    for size in (20, 2000):
        samples = [chance.normal(size=chance.integers(size, 2 * size)) for _ in range(90)]
        for label, items in {"ragged": samples, "even": [s[:size] for s in samples]}.items():
            label = f"{label} samples of {size}"
            yield _against_scipy(
                "Wasserstein", label, 20, hf.Wasserstein(), wasserstein_distance, items
            )
    at = np.sort(chance.random(64))
    yield _against_scipy(
        "Wasserstein",
        "histograms of 64",
        20,
        hf.Wasserstein(at),
        lambda a, b: wasserstein_distance(at, at, a, b),
        chance.random((90, 64)),
    )
    for count, size, channels in ((90, 30, 2), (60, 300, 3), (12, 5000, 3), (45, 100, 20)):
        sets = {
            "clouds": chance.random((count, size, channels)),
            "tracks": walks(count, size, channels),
        }
        for label, items in sets.items():
            label = f"{label} of {size}x{channels}"
            yield _against_scipy("Hausdorff", label, 30, hf.Hausdorff(), both_ways, items)


def _mixed(rows: int, numbers: int, categories: int) -> Case:
    chance = np.random.default_rng(0)
    columns: dict[str, Any] = {f"n{n}": chance.random(rows) * 10**n for n in range(numbers)}
    columns |= {f"c{n}": chance.choice(list("abcdef"), rows) for n in range(categories)}
    frame = pd.DataFrame(columns)
    cells, is_category = frame.to_numpy(object), np.arange(len(columns)) >= numbers
    return Case(
        "Gower",
        f"gower {rows} rows of {numbers} numbers and {categories} categories",
        10,
        lambda n: hf.pairwise(frame, metric="gower", workers=n),
        {"gower": lambda n: gower.gower_matrix(cells, cat_features=is_category)},
    )


def cases() -> Iterator[Case]:
    yield from _warping(50, 150, 150, 1, None)
    yield from _warping(70, 1000, 128, 1, 12)
    yield from _warping(300, 700, 24, 1, None)
    yield from _warping(12, 45, 1000, 1, None)
    yield from _warping(40, 100, 100, 6, None)
    for rows, columns, length in ((1, 2000, 100), (2000, 1, 100), (1, 1, 5000)):
        yield from _warping(rows, columns, length, 1, None)
    latin, chinese = "abcdefghijklmnopqrstuvwxyz", "".join(map(chr, range(0x4E00, 0x5A00)))
    yield _weighted(700, 1500, 8, latin, (1, 2, 2))
    yield _weighted(300, 500, 40, latin, (2, 3, 4))
    yield _weighted(300, 500, 12, chinese, (2, 2, 3))
    yield _weighted(20, 70, 600, latin, (2, 3, 4))
    for rows, columns, length in ((1, 50_000, 8), (50_000, 1, 8), (1, 1, 5000)):
        yield _weighted(rows, columns, length, latin, (1, 2, 2))
    for kind in (hf.SmithWaterman, hf.NeedlemanWunsch):
        proteins = kind(gap_open=11, matrix="BLOSUM62")
        for metric in (proteins, kind(2, -3, 5, 2), kind()):
            yield _aligned(40, 300, 100, metric)
            yield _aligned(12, 70, 900, metric)
            yield _aligned(1, 1, 5000, metric)
        yield _aligned(1, 3000, 300, proteins)
    yield from _single_pairs()
    yield from _unordered()
    yield _mixed(300, 4, 3)
    yield _mixed(3000, 10, 5)
    yield _mixed(2000, 6, 0)
