"""The pairs worth a closer look: for each record, those that share the most of its rare keys."""

from typing import Any

import numpy as np
import scipy

from howfar.linking.keys import LARGE, rare_keys
from howfar.linking.lexicon import Lexicon
from howfar.linking.loops import Lists, best_sharers
from howfar.linking.records import Records
from howfar.runtime.threads import Run, cut

_PAIRS, _PAIRS_A_RECORD = 400_000, 0.5
_UNSHARED = 10
"""Stands for the keys that a record has alone. Without it, one shared key would be a full match."""


def listed_each(records: Records) -> int:
    """How many candidates a record may get."""
    fewest = 12 if records.size < LARGE else 6
    return int(np.clip(_PAIRS // max(records.size, 1), fewest, 100))


def candidates(records: Records, lexicon: Lexicon, run: Run) -> tuple[np.ndarray, np.ndarray]:
    """In order, with the lower record first."""
    count, lefts = records.size, records.lefts
    holders = rare_keys(records, lexicon, run)
    keys = holders.tocsr()
    weights = lexicon.surprise_at(np.diff(holders.indptr)) ** 2
    scales = (1 / np.sqrt(keys @ weights + _UNSHARED)).astype(np.float32)
    # A record without a block gets one of its own.
    blocks = np.where(records.blocks < 0, -1 - np.arange(count), records.blocks)

    def search(own: range, among: Any, k: int) -> list[tuple[np.ndarray, np.ndarray]]:
        sides = _lists(keys), _lists(among)

        def best(part: range) -> tuple[np.ndarray, np.ndarray]:
            others = np.zeros((len(part), k), np.int32)
            scores = np.zeros((len(part), k), np.float32)
            scratch = np.zeros(count, np.float32), np.empty(count + 1, np.int32)
            best_sharers(part.start, *sides, weights, scales, blocks, *scratch, others, scores)
            found = scores > 0
            a, b = np.nonzero(found)[0] + part.start, others[found]
            return np.minimum(a, b) * count + np.maximum(a, b), scores[found]

        parts = cut(own, max(2000, len(own) // 32))
        return run.map(best, parts, run.threads_for(20_000 * len(own)), 0)

    if lefts is None:
        found = search(range(count), holders, listed_each(records))
    else:
        is_left = np.arange(count) < lefts
        found = []
        for own, among in (range(lefts), ~is_left), (range(lefts, count), is_left):
            each = int(np.clip(_PAIRS / 4 // max(len(own), 1), 3, 30))
            other_side = (scipy.sparse.diags_array(among, dtype=np.float32) @ keys).tocsc()
            found += search(own, other_side, each)
    pairs, scores = (np.concatenate(column) for column in zip(*found, strict=True))
    most = int(2 * (_PAIRS + _PAIRS_A_RECORD * count))  # most pairs are found from both ends
    if len(pairs) > most:
        pairs = pairs[scores >= np.partition(scores, -most)[-most]]
    return np.divmod(distinct(pairs), count)


def distinct(numbers: np.ndarray) -> np.ndarray:
    """`np.unique` hashes first, which is many times slower."""
    numbers = np.sort(numbers)
    return numbers[np.diff(numbers, prepend=-1) != 0]


def _lists(matrix: Any) -> Lists:
    return Lists(
        matrix.indptr.astype(np.int64, copy=False), matrix.indices.astype(np.int32, copy=False)
    )
