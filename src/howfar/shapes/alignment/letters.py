"""The filter of sequences."""

from collections.abc import Iterator
from math import inf

import numpy as np

from howfar.items.packed import Sequences, starts_of
from howfar.items.sparse import SparseRows
from howfar.runtime.tuning import TUNING
from howfar.search.filters import Filter, FilterRequest
from howfar.search.loops.collector import Collector
from howfar.shapes.alignment import letter_loops
from howfar.shapes.alignment.counting import Counting
from howfar.shapes.alignment.letter_loops import CLASSES, Bound, Catalogue, Lists, Scheme
from howfar.shapes.alignment.workspace import workspace
from howfar.shapes.buckets import by_size
from howfar.shapes.scorer import Context

_SAMPLE = 1000
_NO_LISTS = Lists(*np.zeros((3, 2), np.int64))


def _building(items: Sequences) -> float:
    return 1e6 + 250 * items.size + 3 * len(items.codes)


def cost_by_letters(items: Sequences, request: FilterRequest) -> float:
    """Roughly the nanoseconds for a pair, where the filter does well."""
    return 0.1 + (_building(items) + 1000 * request.shape[0]) / request.pairs


def by_letters(
    left: Sequences,
    right: Sequences,
    formula: Counting,
    context: Context,
    scan_cost: float,
    request: FilterRequest,
) -> Iterator[Filter]:
    bound, similarity = formula.bound, request.sign < 0
    if bound is None or not request.wants("letters", _building(right), scan_cost):
        return
    items = request.keep("letters", lambda: _catalogue(right, bound))
    score = formula.score(similarity)

    def build() -> tuple[np.ndarray, Lists]:
        pieces = np.zeros(len(items.buckets.sizes), np.int64)
        if bound.breaks and request.limit < inf:
            count = letter_loops.pieces_kernel(score, bound)
            count(items.buckets.sizes, request.sign, request.limit, context.constants, pieces)
        # The search reads a small bucket whole.
        pieces[np.diff(items.buckets.starts) < 25 * pieces] = 0
        # So it does where pieces are short enough to match by chance.
        counts = np.bincount(right.codes[:: (len(right.codes) // 2**14) | 1])
        chance = (counts @ counts + 1) / (counts.sum() ** 2 + 1)
        pieces[chance ** (items.buckets.sizes / pieces.clip(1)) > TUNING.piece_chance] = 0
        return pieces, _by_piece(items, pieces)

    cuts = request.keep(("pieces", request.sign, request.limit), build)
    kernel = letter_loops.search_kernel(
        formula.pair(min(left.longest, right.longest)), score, bound
    )

    def find(rows: range, collector: Collector) -> None:
        scratch = np.empty(CLASSES + 1, np.int8), np.zeros(right.size, np.int16)
        work = workspace(max(left.alphabet, right.alphabet), left.longest + right.longest)
        kernel(*left[:3], items, *cuts, *scratch, context._replace(scratch=work), collector)

    yield Filter("letters", find, scan_cost)


def _catalogue(items: Sequences, bound: Bound) -> Catalogue:
    scheme = _scheme(items.take(np.arange(0, items.size, items.size // _SAMPLE + 1)), bound)
    histograms, signatures = _described(items, scheme, bound)
    buckets = by_size(items.lengths(), items.missing == 0)
    signatures = np.pad(signatures[buckets.items], (0, letter_loops.AT_ONCE))
    return Catalogue(items.codes, items.starts, scheme, histograms, buckets, signatures)


def _scheme(sample: Sequences, bound: Bound) -> Scheme:
    """Letters are dealt to the classes by frequency. The bits are those nearest to even odds."""
    order = np.argsort(-np.bincount(sample.codes, minlength=sample.alphabet), kind="stable")
    turns = np.arange(len(order)) % (2 * CLASSES)
    classes = np.empty(len(order), np.int8)
    classes[order] = np.minimum(turns, 2 * CLASSES - 1 - turns)
    none = np.empty(0, np.int64)
    histograms, _ = _described(sample, Scheme(classes, none, none), bound)
    counts = np.bincount((histograms + 128 * np.arange(CLASSES)).ravel(), minlength=128 * CLASSES)
    odds = counts.reshape(CLASSES, 128).cumsum(axis=1) / sample.size
    bits = 64 - letter_loops.INITIAL_BITS if bound.initials else 64
    best = np.argsort(np.abs(odds - 0.5).T.ravel(), kind="stable")[:bits]
    return Scheme(classes, best % CLASSES, best // CLASSES)


def _described(items: Sequences, scheme: Scheme, bound: Bound) -> tuple[np.ndarray, np.ndarray]:
    out = np.empty((items.size, CLASSES), np.int8), np.empty(items.size, np.int64)
    letter_loops.describe(items.codes, items.starts, scheme, bound.initials, *out)
    return out


def _by_piece(items: Catalogue, pieces: np.ndarray) -> Lists:
    if not pieces.any():
        return _NO_LISTS
    buckets = items.buckets
    each, signatures = np.zeros((2, len(items.histograms)), np.int64)
    each[buckets.items] = np.repeat(pieces, np.diff(buckets.starts))
    signatures[buckets.items] = items.signatures[: -letter_loops.AT_ONCE]
    starts = starts_of(each)
    hashes = np.empty(starts[-1], np.int32)
    count = 1 << (int(starts[-1]).bit_length() - 1)
    letter_loops.hash_pieces(items.codes, items.starts, starts, count, hashes)
    lists = SparseRows(starts, hashes, np.repeat(signatures, each), count).transposed()
    return Lists(
        lists.starts,
        lists.indices.astype(np.int64),
        np.pad(lists.values, (0, letter_loops.AT_ONCE)),
    )
