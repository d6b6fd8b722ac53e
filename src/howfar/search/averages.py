"""Average linkage on listed pairs."""

from collections.abc import Callable

import numpy as np

from howfar.items.packed import spread
from howfar.runtime.threads import check_for_stop
from howfar.search.found import ScoredPairs
from howfar.simd.scratch import MIXER


def average_merges(
    pairs: ScoredPairs,
    roots: np.ndarray,
    least: float,
    pairs_across: Callable[[np.ndarray, np.ndarray], np.ndarray] = np.multiply,
    fixed: np.ndarray | None = None,
    copies: np.ndarray | None = None,
) -> ScoredPairs:
    """Merges groups while the mean score across two is at least `least`.

    It gives each merge's two first items and its mean. `roots` has the groups to start from. A pair
    that is not listed scores 0. A sum is divided by `pairs_across` of the two groups' sizes. Two
    groups with `fixed` items never merge. Each item may stand for several `copies`.
    """
    roots, count = roots.copy(), len(roots)
    sizes = np.bincount(roots, copies, count)
    is_fixed = np.zeros(count, bool) if fixed is None else np.bincount(roots, fixed, count) > 0
    left, right, sums = pairs
    merges = [[column[:0] for column in pairs]]  # this gives an empty result its types
    while True:
        left, right, sums = _summed(roots[left], roots[right], sums, count)
        means = sums / pairs_across(sizes[left], sizes[right])
        passing = np.flatnonzero((means >= least) & ~(is_fixed[left] & is_fixed[right]))
        if not len(passing):
            return ScoredPairs(*map(np.concatenate, zip(*merges, strict=True)))
        # A merge raises no mean, so groups that are each other's best can all merge at once.
        best = passing[_mutual_best(left[passing], right[passing], means[passing], count)]
        first, second = left[best], right[best]
        merges.append([first, second, means[best]])
        roots[second] = first
        sizes[first] += sizes[second]
        is_fixed[first] |= is_fixed[second]
        # For the same reason, a group without a passing pair is final.
        is_open = np.zeros(count, bool)
        is_open[left[passing]] = is_open[right[passing]] = True
        kept = is_open[left] & is_open[right]
        left, right, sums = left[kept], right[kept], sums[kept]
        check_for_stop()


def _summed(left: np.ndarray, right: np.ndarray, scores: np.ndarray, count: int) -> ScoredPairs:
    """The total for each pair of different groups, the lower one first."""
    across = left != right
    keys = (np.minimum(left, right) * count + np.maximum(left, right))[across]
    order = np.argsort(keys, kind="stable")  # which is quick on what is nearly in order
    keys = keys[order]
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    left, right = np.divmod(keys[firsts], count)
    return ScoredPairs(left, right, np.add.reduceat(scores[across][order], firsts))


def _mutual_best(left: np.ndarray, right: np.ndarray, means: np.ndarray, count: int) -> np.ndarray:
    best = np.flatnonzero(_are_best(left, right, means, count))
    # Were ties to go by position, a group of equal items would grow by one in each round.
    shuffled = (left[best] * count + right[best]) * MIXER
    shuffled = (shuffled ^ (shuffled >> 29)) * MIXER
    return best[_are_best(left[best], right[best], shuffled, count)]


def _are_best(left: np.ndarray, right: np.ndarray, ranks: np.ndarray, count: int) -> np.ndarray:
    """Whether each pair has the highest rank at both of its ends."""
    best = np.full(count, ranks.min())
    np.maximum.at(best, left, ranks)
    np.maximum.at(best, right, ranks)
    return (ranks == best[left]) & (ranks == best[right])


def pairs_within(roots: np.ndarray, largest: int) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of items with one root, lower first, in groups of up to this size."""
    sizes = np.bincount(roots)[roots]
    items = np.flatnonzero((sizes > 1) & (sizes <= largest))
    items = items[np.argsort(roots[items], kind="stable")]
    after = np.arange(1, len(items) + 1)
    counts = roots[items].searchsorted(roots[items], "right") - after
    return np.repeat(items, counts), items[spread(after, counts)]
