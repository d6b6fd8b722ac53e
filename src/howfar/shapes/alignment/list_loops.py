"""Scores strings straight from two Python lists, a handful at a time, while they are in cache.

Each kernel goes on from item `done` for so many `rounds`, and returns how far it came. That is no
farther than it started if it meets a strange or a long item. Threads that share a job hold the GIL
only while they copy a handful.
"""

from functools import cache
from math import nan
from typing import Any, NamedTuple

import numpy as np
from numpy import float64, int32, int64, uint8, uint64

from howfar.compiler import Kernel
from howfar.compiler.foreign import address_of, array_at, call
from howfar.items.loops.texts import copy_texts, item
from howfar.items.loops.words import as_given
from howfar.search.loops.heaps import replace_worst
from howfar.shapes.alignment.tile_loops import FINISHED_AT_ONCE, Lineup, line_up
from howfar.shapes.alignment.workspace import (
    CODE_POINTS,
    MOST_CARRIES,
    MOST_COPIES,
    RESERVED,
    Workspace,
    context_of,
    workspace,
)
from howfar.simd.cpu import lanes_per_register
from howfar.simd.primitives import Array, Function, get, on_stack, put
from howfar.simd.scratch import wipe

MOST_ITEMS, MOST_CODES = 128, 4096
"""In a handful."""
LONGEST_PATTERN = 256
LARGEST_K = 32
"""Up to which a query's best scores so far tighten its cutoff."""
_PADDED = MOST_ITEMS + FINISHED_AT_ONCE


class Space(NamedTuple):
    """Scratch space, which is too large to make for each call."""

    codes: Array
    lookup: Array
    table: Array
    words: Array
    numbers: Array
    counts: Array
    best_keys: Array
    """A heap for each query."""
    gil: Array
    """Whether to release it, and the thread's state while it is released."""


def space() -> Space:
    lanes = 2 * lanes_per_register(4)
    table = np.zeros((MOST_CODES + RESERVED) * LONGEST_PATTERN // 64 * lanes, int64)
    words = np.empty((MOST_CARRIES * MOST_CODES + LONGEST_PATTERN) * lanes, int64)
    work = workspace(CODE_POINTS, 2 * MOST_CODES, MOST_COPIES)
    counts = np.empty(MOST_ITEMS * (MOST_ITEMS + lanes), int32)
    codes, best_keys = np.empty((3, MOST_CODES), int32), np.empty((MOST_ITEMS, LARGEST_K))
    gil = np.zeros(2, int64)
    return Space(codes, work.lookup, table, words, work.numbers, counts, best_keys, gil)


type Job = tuple[int, int, int, int, int, int]
"""The count of the few, the first and the end of the many, their steps in `out`, and the rounds."""
type Wanted = tuple[float, float, int]
"""As in a `Query` of the few: the sign, the limit and k."""


class _Handful(NamedTuple):
    codes: Array
    starts: Array
    missing: Array


def _release_gil(gil: Array) -> None:
    if get(gil, 0):
        put(gil, 1, call("PyEval_SaveThread", ()))


def _hold_gil(gil: Array) -> None:
    if get(gil, 1):
        call("PyEval_RestoreThread", (get(gil, 1),))
        put(gil, 1, 0)


def _end(done: int, space: Space) -> int:
    _hold_gil(space.gil)
    return done


def _forget_best(queries: int, wanted: Wanted, space: Space) -> None:
    _, limit, k = wanted
    for n in range(queries):
        for place in range(max(k, 1)):
            put(space.best_keys[n], place, limit)


def _cutoff(query: int, space: Space) -> float:
    return get(space.best_keys[query], 0)


def _tighten(query: int, score: float, wanted: Wanted, space: Space) -> None:
    sign, _, k = wanted
    if k and sign * score < _cutoff(query, space):
        no_columns = on_stack(int64, LARGEST_K)
        wipe(no_columns, k)
        replace_worst(space.best_keys[query], no_columns, k, sign * score, 0)


@cache
def _taker(arrange: Function) -> Function:
    arranges = arrange is not as_given

    def take(texts: int, none: int, first: int, most: int, into: _Handful, space: Space) -> int:
        codes, starts, missing = into
        raw = space.codes[2] if arranges else codes
        put(starts, 0, 0)
        _hold_gil(space.gil)
        count = max(
            copy_texts(texts, none, first, 0, starts, missing[:most], raw, on_stack(int64, 2)), 0
        )
        _release_gil(space.gil)
        start = 0
        for n in range(count if arranges else 0):
            stop, at = get(starts, n + 1), get(starts, n)
            put(starts, n + 1, at + arrange(raw[start:stop], codes[at:], space.numbers).size)
            start = stop
        return count

    return take


@cache
def pairs_kernel(pair: Function, arrange: Function, paired: bool) -> Kernel:
    """Every pair with one of few on the left, or with `paired` those at equal places."""
    take = _taker(arrange)

    def score_lists(
        left: Any,
        right: Any,
        none: Any,
        done: int,
        job: Job,
        wanted: Wanted,
        space: Space,
        constants: Array,
        out: Array,
    ) -> int:
        a = _Handful(space.codes[0], on_stack(int64, _PADDED), on_stack(uint8, _PADDED))
        b = _Handful(space.codes[1], on_stack(int64, _PADDED), on_stack(uint8, _PADDED))
        work = Workspace(space.lookup, space.table, space.words, space.numbers, uint64(0))
        few, first, many, few_step, step, rounds = job
        if not paired and take(left, none, 0, few, a, space) < few:
            return _end(done, space)
        if done == first:
            _forget_best(few, wanted, space)
        for _ in range(rounds):
            count = take(right, none, done, min(many - done, MOST_ITEMS), b, space)
            count = take(left, none, done, count, a, space) if paired else count
            for j in range(count):
                for n in range(few):
                    i = j if paired else n
                    missing = get(a.missing, i) | get(b.missing, j)
                    x, y = item(a.codes, a.starts, i), item(b.codes, b.starts, j)
                    context = context_of(constants, work, _cutoff(n, space))
                    score = nan if missing else pair(x, y, context)
                    _tighten(n, score, wanted, space)
                    if not (missing or score == score):
                        return _end(0, space)  # the general way says why
                    put(out, n * few_step + (done + j) * step, score)
            done += count
            if done == many or not count:
                break
        return _end(done, space)

    return Kernel(score_lists, keep_gil=True)


@cache
def groups_kernel(
    count_groups: Function, finish: Function, arrange: Function, word: Any, lanes: int, longest: int
) -> Kernel:
    """The same for a metric with lanes, which take the left side."""
    take, in_a_word = _taker(arrange), 8 // word().itemsize

    def lined_up(
        texts: _Handful, count: int, order: Array, places: Array, lengths: Array, space: Space
    ) -> Lineup:
        lineup = Lineup(
            texts.codes, texts.starts[: count + 1], order[:count], places, lengths, space.numbers
        )
        line_up(lineup, texts.missing)
        return lineup

    def score_lists(
        left: Any,
        right: Any,
        none: Any,
        done: int,
        job: Job,
        wanted: Wanted,
        space: Space,
        constants: Array,
        out: Array,
    ) -> int:
        a = _Handful(space.codes[0], on_stack(int64, _PADDED), on_stack(uint8, _PADDED))
        b = _Handful(space.codes[1], on_stack(int64, _PADDED), on_stack(uint8, _PADDED))
        few, first, many, _, step, rounds = job
        if take(left, none, 0, few, a, space) < few:
            return _end(done, space)
        patterns = lined_up(
            a,
            few,
            on_stack(int64, _PADDED),
            on_stack(int32, _PADDED),
            on_stack(float64, _PADDED),
            space,
        )
        if item(a.codes, a.starts, get(patterns.order, 0)).size > longest:
            return _end(done, space)  # another thread has changed the list
        table = array_at(address_of(space.table), (space.table.size * in_a_word,), word)
        scratch = array_at(address_of(space.words), (space.words.size * in_a_word,), word)
        counts = array_at(address_of(space.counts), (MOST_ITEMS, few + -few % lanes), int32)
        if done == first:
            _forget_best(1, wanted, space)
        for _ in range(rounds):
            count = take(right, none, done, min(many - done, MOST_ITEMS), b, space)
            if not count:
                break
            texts = lined_up(
                b,
                count,
                on_stack(int64, _PADDED),
                on_stack(int32, _PADDED),
                on_stack(float64, _PADDED),
                space,
            )
            count_groups(
                patterns,
                patterns.order,
                texts,
                space.lookup,
                table,
                scratch,
                uint64(0),
                context_of(constants, None, _cutoff(0, space)),
                counts,
                0,
            )
            finish(counts, patterns, texts, step == 1, constants, out, done * step)
            for j in range(count if wanted[2] else 0):
                _tighten(0, get(out, done + j), wanted, space)
            done += count
        return _end(done, space)

    return Kernel(score_lists, keep_gil=True)
