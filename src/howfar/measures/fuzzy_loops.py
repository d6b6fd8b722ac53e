"""What the fuzzy scorers count: insertions and deletions, and the letters of both sides.

A `limit` is the highest share of edits that is of any use. Beyond it, a scorer may give any share
that is beyond it too.
"""

from typing import Any

from howfar.items.loops.words import append_word, order, sorting_words, word_end
from howfar.measures.edit_distances import INDEL
from howfar.shapes.alignment.edit_loops import pair_distance
from howfar.shapes.alignment.window_loops import best_window
from howfar.shapes.alignment.workspace import Workspace
from howfar.simd.primitives import Array

_indel_up_to = pair_distance(INDEL)
_sorted_words = sorting_words(distinct=False)
_TIGHT = 0.35
"""Under such a limit, the subsequence of the whole texts rules out more than it costs."""
_ROUNDING = 1e-9


def _indel(a: Array, b: Array, whole: int, limit: float, work: Workspace) -> Any:
    return _indel_up_to(a, b, int(limit * whole) + 1, work), max(whole, 1)


def _after(work: Workspace, used: int) -> Workspace:
    return Workspace(work.lookup, work.table, work.words, work.numbers[used:], work.check)


def _closer(first: Any, second: Any) -> Any:
    """The lower of two ratios of (edits, whole)."""
    return first if first[0] * second[1] < second[0] * first[1] else second


def token_set(a: Array, b: Array, limit: float, work: Workspace) -> Any:
    if not (a.size and b.size):
        return a.size + b.size, a.size + b.size
    only_a, only_b = work.numbers[: a.size], work.numbers[a.size : a.size + b.size]
    i = j = a_size = b_size = shared = 0
    a_end, b_end = word_end(a, 0), word_end(b, 0)
    while i < a.size or j < b.size:
        if i >= a.size:
            sign = 1
        elif j >= b.size:
            sign = -1
        else:
            sign = order(a, i, a_end, b, j, b_end)
        if sign == 0:
            shared += a_end - i + 1  # with the space after it
        elif sign < 0:
            a_size = append_word(only_a, a_size, a, i, a_end)
        else:
            b_size = append_word(only_b, b_size, b, j, b_end)
        if sign <= 0:
            i, a_end = a_end + 1, word_end(a, a_end + 1)
        if sign >= 0:
            j, b_end = b_end + 1, word_end(b, b_end + 1)
    if not (a_size and b_size):
        return 0, 1
    rest = _after(work, a.size + b.size)
    both = _indel(only_a[:a_size], only_b[:b_size], 2 * shared + a_size + b_size, limit, rest)
    fewer = min(a_size, b_size) + 1
    return _closer(both, (fewer, 2 * (shared - 1) + fewer)) if shared else both


def _least_for_a_window(a: Array, b: Array, edits: int) -> float:
    """No window has more in common with the shorter side than all of the longer one has."""
    short, common = min(a.size, b.size), (a.size + b.size - edits) // 2
    return (short - common) / (short + common)


def _closest_window(a: Array, b: Array, work: Workspace) -> Any:
    long, short = (a, b) if a.size >= b.size else (b, a)
    best = 1, 1
    for _ in range(2 if a.size == b.size else 1):
        best = _closer(best, best_window(short, long, work))
        long, short = short, long
    return best


def partial(a: Array, b: Array, limit: float, work: Workspace) -> Any:
    if not (a.size and b.size):
        return a.size + b.size, a.size + b.size
    if limit < _TIGHT:
        edits = _indel_up_to(a, b, a.size + b.size, work)
        if _least_for_a_window(a, b, edits) > limit:
            return 1, 1
    return _closest_window(a, b, work)


def _distinct(words: Array, out: Array) -> Array:
    """Of sorted words."""
    size = start = last = 0
    while start < words.size:
        stop = word_end(words, start)
        if not start or order(words, last, start - 1, words, start, stop):
            size = append_word(out, size, words, start, stop)
        last, start = start, stop + 1
    return out[:size]


def _share_a_word(a: Array, b: Array) -> bool:
    """Both are sorted."""
    i = j = 0
    while i < a.size and j < b.size:
        a_end, b_end = word_end(a, i), word_end(b, j)
        sign = order(a, i, a_end, b, j, b_end)
        if not sign:
            return True
        if sign < 0:
            i = a_end + 1
        else:
            j = b_end + 1
    return False


def partial_token_set(a: Array, b: Array, limit: float, work: Workspace) -> Any:
    """Of sorted words."""
    return (0, 1) if _share_a_word(a, b) else partial(a, b, limit, work)


def token_sort_or_set(a: Array, b: Array, limit: float, work: Workspace) -> Any:
    """Of sorted words."""
    x, y = _distinct(a, work.numbers), _distinct(b, work.numbers[a.size :])
    rest = _after(work, a.size + b.size)
    as_sorted = _indel(a, b, a.size + b.size, limit, rest)
    if x.size == a.size and y.size == b.size and not _share_a_word(x, y):
        return as_sorted  # which is all that the sets would be
    return _closer(as_sorted, token_set(x, y, limit, rest))


def partial_token_sort_or_set(a: Array, b: Array, limit: float, work: Workspace) -> Any:
    """Of sorted words."""
    if _share_a_word(a, b):
        return 0, 1
    x, y = _distinct(a, work.numbers), _distinct(b, work.numbers[a.size :])
    best, rest = (1, 1), _after(work, a.size + b.size)
    for _ in range(1 if x.size == a.size and y.size == b.size else 2):
        best = _closer(best, partial(a, b, limit, rest))
        a, b = x, y
    return best


def in_percent(counts: Any) -> float:
    """Of what `weighted` gives. It rounds as RapidFuzz does, so that both settle ties alike."""
    edits, whole, twentieths, tenths = counts
    return 100.0 * (whole - edits) / whole * (twentieths / 20) * (tenths / 10)


def _better(first: Any, second: Any) -> Any:
    return second if in_percent(second) > in_percent(first) else first


def _limit_at(weight: float, limit: float, best: Any) -> float:
    """For a scorer of this weight, to pass and to match the best so far. If negative, it cannot."""
    needed = max(1.0 - limit, in_percent(best) / 100 - _ROUNDING)
    return 1.0 - needed / weight


def weighted(a: Array, b: Array, limit: float, work: Workspace) -> Any:
    """The best of several ratios, and its two weights: in twentieths and in tenths."""
    short, long = min(a.size, b.size), max(a.size, b.size)
    are_alike_in_length = 2 * long < 3 * short
    if are_alike_in_length:
        tenths = 10
    elif long <= 8 * short:
        tenths = 9
    else:
        tenths = 6
    tries_windows = short > 0 and not are_alike_in_length and 1.0 - limit <= tenths / 10
    edits, whole = _indel(a, b, a.size + b.size, 1.0 if tries_windows else limit, work)
    best = edits, whole, 20, 10
    if tries_windows and _least_for_a_window(a, b, edits) <= _limit_at(tenths / 10, limit, best):
        edits, whole = _closest_window(a, b, work)
        best = _better(best, (edits, whole, 20, tenths))
    limit = _limit_at(0.95 * tenths / 10, limit, best)
    if not short or limit < 0:
        return best
    rest = _after(work, a.size + b.size)
    x = _sorted_words(a, work.numbers, rest.numbers)
    y = _sorted_words(b, work.numbers[a.size :], rest.numbers)
    if are_alike_in_length:
        edits, whole = token_sort_or_set(x, y, limit, rest)
    else:
        edits, whole = partial_token_sort_or_set(x, y, limit, rest)
    return _better(best, (edits, max(whole, 1), 19, tenths))
