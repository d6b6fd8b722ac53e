"""What candidates share: words, their grams, and combinations of cells.

The commonest are left out, so that the work grows only in step with the table.
"""

from collections.abc import Iterator
from itertools import combinations, islice
from typing import Any

import numpy as np
import scipy

from howfar.items.packed import spread, starts_of
from howfar.linking.lexicon import Lexicon
from howfar.linking.loops import Tokens
from howfar.linking.records import Records
from howfar.runtime.threads import Run
from howfar.simd.scratch import MIXER

LARGE = 200_000  # records
_COMPARISONS, _COMPARISONS_A_RECORD = 150_000_000, 40
"""The budget of comparisons. A key that n records hold takes n² of them."""
_MOST_COMBINATIONS = 30


def _ones(members: np.ndarray, starts: np.ndarray, width: int) -> Any:
    shape = len(starts) - 1, width
    return scipy.sparse.csr_array((np.ones(len(members), np.float32), members, starts), shape)


def rare_keys(records: Records, lexicon: Lexicon, run: Run) -> Any:
    """A matrix of records by keys."""
    count = records.size
    budget = _COMPARISONS / max(1, count / LARGE) ** 2 + _COMPARISONS_A_RECORD * count
    chosen = list(islice(_combinations(lexicon), _MOST_COMBINATIONS))
    # In a small table, grams find what has a typo in several cells.
    room = 0 if count < LARGE else _MOST_COMBINATIONS - len(chosen)
    halved = list(islice(_with_halves(lexicon), room))
    halves = {column: lexicon.halves(column) for column in {key[1] for key in halved}}

    def combined(key: tuple[tuple[int, ...], int | None, int]) -> Any:
        columns, column, half = key
        cells = [lexicon.cells[:, each] for each in columns]
        if column is not None:
            cells.append(halves[column][half])
        return _sharing(cells, records.blocks, budget / (len(chosen) + len(halved)))

    every = [*((columns, None, 0) for columns in chosen), *halved]
    parts = run.map(combined, every, run.threads_for(50 * count * len(every)), 0)
    if count < LARGE or len(chosen) < 10:  # else combinations find enough, and much sooner
        cells = lexicon.cells[:, lexicon.is_short]
        values = _ones(cells.ravel(), np.arange(count + 1) * cells.shape[1], len(lexicon.counts))
        words = _matrix(lexicon.words)
        grams = _matrix(lexicon.grams)[:, _rare(lexicon.gram_counts, budget)]
        parts.append(values @ words[:, _rare(lexicon.word_counts, budget / 2)])
        parts.append(values @ (words[:, :-1] @ grams))
    keys = scipy.sparse.hstack([part.tocsc() for part in parts], format="csc")
    keys.data[:] = 1
    return keys


def _matrix(tokens: Tokens) -> Any:
    return _ones(tokens.codes, tokens.starts, len(tokens.weights))


def _rare(counts: np.ndarray, budget: float) -> np.ndarray:
    """The keys that several records have, as many of the rarest as fit a budget of comparisons."""
    shared = np.flatnonzero(counts > 1)
    sizes = counts[shared].astype(np.int64)
    keys_of_size = np.bincount(sizes)
    largest = np.cumsum(keys_of_size * np.arange(len(keys_of_size)) ** 2).searchsorted(budget)
    return shared[sizes < max(int(largest), 16)]


def _combinations(lexicon: Lexicon) -> Iterator[tuple[int, ...]]:
    """Single columns, and then those that may be rare together, the most telling first.

    Information of 1 is just enough to tell all records apart.
    """
    information = lexicon.information
    columns = np.argsort(-information, kind="stable")[:10].tolist()
    yield from ((column,) for column in columns if information[column] > 0.6 or len(columns) < 3)
    for size in (2, 3):
        for chosen in sorted(
            combinations(columns, size), key=lambda each: -information[list(each)].sum()
        ):
            each = information[list(chosen)]
            if each.sum() > 0.85 and each.sum() - each.min() < 0.95:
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


def _sharing(columns: list[np.ndarray], blocks: np.ndarray, budget: float) -> Any:
    """A matrix with a column for each rare combination of these cells."""
    hashes, present = blocks * MIXER, np.ones(len(blocks), bool)
    for cells in columns:
        hashes = (hashes ^ (hashes >> 31) ^ cells) * MIXER
        present &= cells != 0
    # Sorting numbers is several times quicker than sorting their positions.
    bits = len(blocks).bit_length()
    low_bits = (1 << bits) - 1
    with_positions = (hashes & ~low_bits) | np.arange(len(blocks))
    ordered = np.sort(with_positions[present])
    hashes = ordered >> bits
    starts = np.flatnonzero(np.diff(hashes, prepend=hashes[:1] - 1))
    sizes = np.diff(starts, append=len(ordered))
    rare = _rare(sizes, budget)
    members = ordered[spread(starts[rare], sizes[rare])] & low_bits
    return _ones(members, starts_of(sizes[rare]), len(blocks)).T
