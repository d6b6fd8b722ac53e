"""The pairs worth a closer look: for each record, those that share the most of what is rare.

Its keys are its words, their grams, and combinations of its cells. The commonest are left out, so
that the work grows only in step with the table.
"""

from collections.abc import Iterator
from itertools import combinations, islice
from typing import Any

import numpy as np
from scipy import sparse

from howfar.items.packed import spread, starts_of
from howfar.linking.lexicon import Lexicon
from howfar.linking.loops import Lists, Tokens, best_sharers
from howfar.linking.records import Records
from howfar.runtime.threads import Run, cut
from howfar.simd.scratch import MIXER

_MEETINGS, _MEETINGS_A_RECORD = 150_000_000, 40
_PAIRS, _PAIRS_A_RECORD = 400_000, 0.5
_MOST_COMBINATIONS = 30
_UNSHARED = 10
"""Stands for the keys that a record has alone. Without it, one shared key would be a full match."""
_LARGE = 200_000  # records


def listed_each(records: Records) -> int:
    """How many candidates a record may get."""
    return int(np.clip(_PAIRS // max(records.size, 1), 12 if records.size < _LARGE else 6, 100))


def candidates(records: Records, lexicon: Lexicon, run: Run) -> tuple[np.ndarray, np.ndarray]:
    """In order, with the lower record first."""
    count, lefts = records.size, records.lefts
    holders = _keys(records, lexicon, run)
    keys = holders.tocsr()
    weights = lexicon.surprise_at(np.diff(holders.indptr)) ** 2
    scales = (1 / np.sqrt(keys @ weights + _UNSHARED)).astype(np.float32)
    blocks = np.where(records.blocks < 0, -1 - np.arange(count), records.blocks)

    def search(own: range, among: Any, k: int) -> list[tuple[np.ndarray, np.ndarray]]:
        sides = _lists(keys), _lists(among)

        def best(part: range) -> tuple[np.ndarray, np.ndarray]:
            others, scores = (
                np.zeros((len(part), k), np.int32),
                np.zeros((len(part), k), np.float32),
            )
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
            found += search(own, (sparse.diags_array(among, dtype=np.float32) @ keys).tocsc(), each)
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


def _ones(members: np.ndarray, starts: np.ndarray, width: int) -> Any:
    shape = len(starts) - 1, width
    return sparse.csr_array((np.ones(len(members), np.float32), members, starts), shape)


def _keys(records: Records, lexicon: Lexicon, run: Run) -> Any:
    """A matrix of records by keys."""
    count = records.size
    meetings = _MEETINGS / max(1, count / _LARGE) ** 2 + _MEETINGS_A_RECORD * count
    chosen = list(islice(_combinations(lexicon), _MOST_COMBINATIONS))
    # In a small table, grams find what has a typo in several cells.
    halved = (
        []
        if count < _LARGE
        else list(islice(_with_halves(lexicon), _MOST_COMBINATIONS - len(chosen)))
    )
    halves = {column: lexicon.halves(column) for _, column, _ in halved}

    def combined(key: tuple[tuple[int, ...], int | None, int]) -> Any:
        columns, column, half = key
        cells = [lexicon.cells[:, each] for each in columns]
        cells += [] if column is None else [halves[column][half]]
        return _sharing(cells, records.blocks, meetings / (len(chosen) + len(halved)))

    every = [*((columns, None, 0) for columns in chosen), *halved]
    parts = run.map(combined, every, run.threads_for(50 * count * len(every)), 0)
    if count < _LARGE or len(chosen) < 10:  # else combinations find enough, and much sooner
        cells = lexicon.cells[:, lexicon.is_short]
        values = _ones(cells.ravel(), np.arange(count + 1) * cells.shape[1], len(lexicon.counts))
        words = _matrix(lexicon.words)
        grams = _matrix(lexicon.grams)[:, _rare(lexicon.gram_counts, meetings)]
        parts.append(values @ words[:, _rare(lexicon.word_counts, meetings / 2)])
        parts.append(values @ (words[:, :-1] @ grams))
    keys = sparse.hstack([part.tocsc() for part in parts], format="csc")
    keys.data[:] = 1
    return keys


def _matrix(tokens: Tokens) -> Any:
    return _ones(tokens.codes, tokens.starts, len(tokens.weights))


def _rare(counts: np.ndarray, meetings: float) -> np.ndarray:
    """The keys that several records have, as far as their holders meet no more often than this."""
    shared = np.flatnonzero(counts > 1)
    sizes = counts[shared].astype(np.int64)
    keys_of_size = np.bincount(sizes)
    largest = np.cumsum(keys_of_size * np.arange(len(keys_of_size)) ** 2).searchsorted(meetings)
    return shared[sizes < max(int(largest), 16)]


def _combinations(lexicon: Lexicon) -> Iterator[tuple[int, ...]]:
    """Single columns, and then those that may be rare together, the most telling first."""
    information = lexicon.information
    columns = np.argsort(-information, kind="stable")[:10].tolist()
    yield from ((column,) for column in columns if information[column] > 0.6 or len(columns) < 3)
    for size in (2, 3):
        for chosen in sorted(
            combinations(columns, size), key=lambda each: -information[list(each)].sum()
        ):
            told = information[list(chosen)]
            if told.sum() > 0.85 and told.sum() - told.min() < 0.95:
                yield chosen
    yield tuple(range(len(information)))


def _with_halves(lexicon: Lexicon) -> Iterator[tuple[tuple[int, ...], int, int]]:
    """Columns that are common together, with another's first or last half. A typo spares one."""
    information = lexicon.information
    columns = np.argsort(-information, kind="stable")[:6].tolist()
    for chosen in combinations(columns, min(2, len(columns) - 1)):
        for column in columns:
            if column not in chosen and information[list(chosen)].sum() < 1.4:
                yield from ((chosen, column, half) for half in (0, 1))


def _sharing(columns: list[np.ndarray], blocks: np.ndarray, meetings: float) -> Any:
    """A matrix with a column for each rare combination of these cells."""
    hashes, present = blocks * MIXER, np.ones(len(blocks), bool)
    for cells in columns:
        hashes = (hashes ^ hashes >> 31 ^ cells) * MIXER
        present &= cells != 0
    # Sorting numbers is several times quicker than sorting their positions.
    bits = len(blocks).bit_length()
    ordered = np.sort((hashes >> bits << bits | np.arange(len(blocks)))[present])
    hashes = ordered >> bits
    starts = np.flatnonzero(np.diff(hashes, prepend=hashes[:1] - 1))
    sizes = np.diff(starts, append=len(ordered))
    rare = _rare(sizes, meetings)
    members = ordered[spread(starts[rare], sizes[rare])] & (1 << bits) - 1
    return _ones(members, starts_of(sizes[rare]), len(blocks)).T
