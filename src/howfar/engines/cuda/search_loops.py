"""The GPU's loops that choose pairs from a tile, and keep each row's best in a heap."""

from math import inf

import numpy as np
from numba import cuda

from howfar.engines.cuda.device import on_device, unsigned
from howfar.engines.cuda.launching import Launcher
from howfar.search import selection
from howfar.search.loops import heaps
from howfar.simd.primitives import Array

_error_at = on_device(selection.error_at, np.float64)
_is_skipped = on_device(selection.is_skipped, np.float64)
_is_worse = on_device(selection.is_worse, np.float64)
_widened = on_device(selection.widened, np.float64)
_replace_worst = on_device(heaps.replace_worst, np.float64)
_sort_heap = on_device(heaps.sort_heap, np.float64)


@Launcher
def set_cutoffs(
    ceilings: Array,
    best_keys: Array,
    k: int,
    limit: float,
    relative: float,
    absolute: float,
    heap_keys: Array,
    heap_groups: Array,
    cutoffs: Array,
) -> None:
    """For each row, the key above which a pair of the tile can be neither best nor passing.

    Each group has a pair at or below its ceiling, so the k-th lowest ceiling bounds the k-th key.
    """
    for row in range(cuda.grid(1), cutoffs.size, cuda.gridsize(1)):
        bound = limit
        if k:
            keys, groups = heap_keys[row], heap_groups[row]
            for place in range(k):
                keys[place], groups[place] = inf, 0
            for group in range(ceilings.shape[1]):
                if ceilings[row, group] < keys[0]:
                    _replace_worst(keys, groups, k, ceilings[row, group], group)
            in_tile = keys[0] + _error_at(keys[0], relative, absolute)
            bound = min(in_tile if in_tile < limit else limit, best_keys[row, 0])
        cutoffs[row] = _widened(bound, relative, absolute)


@Launcher
def list_wanted(
    keys: Array,
    floors: Array,
    cutoffs: Array,
    wants_nan: bool,
    top: int,
    left: int,
    skipped: int,
    count: Array,
    found: Array,
) -> None:
    """Counts the keys at or below their row's cutoff, and lists the flat positions that fit."""
    groups, width = floors.shape[1], keys.shape[1]
    for n in range(cuda.grid(1), floors.size, cuda.gridsize(1)):
        row, group = n // groups, n % groups
        cutoff = cutoffs[row]
        if floors[row, group] > cutoff:
            continue
        for column in range(group, width, groups):
            key = keys[unsigned(row), unsigned(column)]
            wanted = key <= cutoff or (wants_nan and key != key)
            if wanted and not _is_skipped(top + row, left + column, skipped):
                place = cuda.atomic.add(count, 0, 1)
                if place < found.size:
                    found[place] = row * width + column


@Launcher
def keep_best(
    starts: Array, columns: Array, keys: Array, limit: float, best_keys: Array, best_columns: Array
) -> None:
    """Offers each row's heap its run of the listed pairs."""
    for row in range(cuda.grid(1), len(best_keys), cuda.gridsize(1)):
        heap, owners = best_keys[row], best_columns[row]
        for n in range(starts[row], starts[row + 1]):
            if keys[n] <= limit and _is_worse(heap[0], owners[0], keys[n], columns[n]):
                _replace_worst(heap, owners, len(heap), keys[n], columns[n])


@Launcher
def sort_heaps(best_keys: Array, best_columns: Array) -> None:
    for row in range(cuda.grid(1), len(best_keys), cuda.gridsize(1)):
        _sort_heap(best_keys[row], best_columns[row])
