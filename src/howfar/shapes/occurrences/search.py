"""Every approximate occurrence of some patterns in some texts."""

import numpy as np

from howfar.items.packed import Sequences
from howfar.runtime.memory import require_memory
from howfar.runtime.threads import Run, check_for_stop, cut
from howfar.runtime.tuning import TUNING
from howfar.shapes.alignment.edit_loops import Alignment
from howfar.shapes.occurrences.hit_loops import Room, Texts, hit_finder
from howfar.shapes.occurrences.pieces import Batch, in_pieces, possible_ends

_COST_OF_A_LETTER = 2.0  # nanoseconds, for one scan


def with_few_letters(patterns: Sequences, codes: np.ndarray) -> tuple[Sequences, np.ndarray]:
    """Both in as small an alphabet as the patterns allow, since each scan has a table of it."""
    if codes.dtype == np.uint8:
        return patterns._replace(codes=np.minimum(patterns.codes, 256), alphabet=257), codes
    letters = np.flatnonzero(np.bincount(patterns.codes))
    numbers = np.zeros(patterns.alphabet + 1, np.min_scalar_type(len(letters)))
    numbers[letters] = np.arange(1, len(letters) + 1)
    own = numbers[patterns.codes].astype(np.int32)
    return patterns._replace(codes=own, alphabet=len(letters) + 1), numbers.take(codes, mode="clip")


def occurrences(
    alignment: Alignment, patterns: Sequences, texts: Texts, max_distance: int, run: Run
) -> np.ndarray:
    """A row for each, in order: the pattern, the start, the stop and the distance."""
    patterns, letters = with_few_letters(patterns, texts.letters)
    budgets = np.minimum(np.maximum(patterns.lengths() - 1, 0), min(max_distance, patterns.longest))
    batches = list(in_pieces(patterns, budgets, len(letters)))
    total = sum(batch.scans for batch in batches) * len(letters)
    threads = run.threads_for(total * _COST_OF_A_LETTER)
    size = min(TUNING.scanned, max(total // threads + 1, TUNING.scanned // 16))
    tasks = [(batch, part) for batch in batches for part in cut(range(len(letters)), size)]
    found = 0

    def search(task: tuple[Batch, range]) -> np.ndarray:
        nonlocal found
        batch, part = task
        ends = possible_ends(alignment, patterns, batch, letters, part)
        hits = _hits(alignment, patterns, budgets, Texts(letters, texts.starts), ends)
        found += len(hits)
        require_memory(100 * found, f"the answer, of {found:,} hits or more,", "Allow fewer edits")
        run.advance(batch.scans * len(part))
        return hits

    parts = run.map(search, tasks, threads, total)
    return _one_for_each_start(np.concatenate([np.empty((0, 4), np.int64), *parts]))


def _hits(
    alignment: Alignment,
    patterns: Sequences,
    budgets: np.ndarray,
    texts: Texts,
    stretches: np.ndarray,
) -> np.ndarray:
    sizes, reach = stretches[:, 2] - stretches[:, 1] + 1, 2 * patterns.longest
    room = Room(
        np.zeros(patterns.alphabet, np.int64),
        np.empty(sizes.max(initial=0) + reach + 2, np.int32),
        np.empty(reach, np.int32),
        np.empty(reach, np.int32),
        np.empty(reach, np.int32),
        check_for_stop,
    )
    hits = np.empty((sizes.sum(), 4), np.int64)  # room costs nothing until it is touched
    return hits[: hit_finder(alignment)(patterns, budgets, texts, stretches, room, hits)].copy()


def _one_for_each_start(hits: np.ndarray) -> np.ndarray:
    """The closest, and of those the longest."""
    owners, starts, stops, distances = hits.T
    hits = hits[np.lexsort((-stops, distances, starts, owners))]
    is_first = np.ones(len(hits), bool)
    is_first[1:] = (hits[1:, 0] != hits[:-1, 0]) | (hits[1:, 1] != hits[:-1, 1])
    return hits[is_first]
