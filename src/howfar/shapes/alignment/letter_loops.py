"""Sequences, by the letters that they have in any order, and by the pieces that edits leave whole.

Two sequences with c letters in common differ in `len(a) + len(b) - 2c` letters. Letters are put
into classes, and the classes' counts can only differ by less than that. A *signature* has a bit for
each of some statements "the count of this class is above that level", and a count that changes by
one changes at most one of them. So signatures differ in still fewer bits.

An item is cut into pieces. If t edits turn it into the query, then among its first t + 1 pieces is
one, the i-th, that no edit touches, with i edits before it and at most t - i after. So that piece
is in the query, at most i places from its own, and at most t - i from it counted from the end.
"""

from functools import cache
from typing import Any, NamedTuple

from numpy import int8, int16, int64

from howfar.compiler import Kernel
from howfar.items.loops.texts import item
from howfar.search.loops.collector import Collector, first_column, limit_of, offer, spend, wants
from howfar.shapes.buckets import Buckets, least_common, outwards
from howfar.shapes.scorer import Context
from howfar.shapes.sparse.scorer_loops import first_from
from howfar.simd.primitives import (
    Array,
    Function,
    convert,
    get,
    lane_bits,
    load,
    popcount,
    put,
    splat,
    store,
    sum_lanes,
    trailing_zeros,
    where,
    zeros,
)
from howfar.simd.scratch import MIXER

CLASSES = 64
AT_ONCE = 16
INITIAL_BITS = 8
_INITIAL_MASK = 2**INITIAL_BITS - 1
_ALL_BUT_INITIAL = 2 ** (64 - INITIAL_BITS) - 1
_HASHED_LETTERS = 10
_EVERYTHING = 2**40


class Bound(NamedTuple):
    counts: Function
    """The best counts that `(letters in common, a's length, b's length, same initial)` allow."""
    breaks: int = 0
    """For counts of edits: how many pieces one edit can break."""
    initials: bool = False
    """Whether the first letters matter. If so, a signature's lowest bits are a hash of it."""


class Scheme(NamedTuple):
    classes: Array
    """Each code's class. Codes beyond these are in the first."""
    tested: Array
    """The class of each bit of a signature, and the level that its count must be above."""
    levels: Array


class Lists(NamedTuple):
    """Lists of items, each ascending, with their signatures and `AT_ONCE` more."""

    starts: Array
    items: Array
    signatures: Array


class Catalogue(NamedTuple):
    codes: Array
    starts: Array
    scheme: Scheme
    histograms: Array
    buckets: Buckets
    signatures: Array
    """In the buckets' order."""


def _count(text: Array, classes: Array, histogram: Array) -> None:
    store(histogram, 0, zeros(int8, CLASSES))
    for at in range(text.size):
        letter = get(classes, get(text, at)) if get(text, at) < classes.size else 0
        put(histogram, letter, min(get(histogram, letter) + 1, 127))


def _signature(text: Array, histogram: Array, scheme: Scheme, initials: bool) -> int:
    bits = 0
    for bit in range(scheme.tested.size):
        bits += bits + (get(histogram, get(scheme.tested, bit)) > get(scheme.levels, bit))
    if not initials:
        return bits
    initial = get(text, 0) & _INITIAL_MASK if text.size else 0
    return (bits << INITIAL_BITS) | initial


@Kernel
def describe(
    codes: Array,
    starts: Array,
    scheme: Scheme,
    initials: bool,
    histograms: Array,
    signatures: Array,
) -> None:
    for n in range(len(histograms)):
        text = item(codes, starts, n)
        _count(text, scheme.classes, histograms[n])
        put(signatures, n, _signature(text, histograms[n], scheme, initials))


def _piece(length: int, pieces: int, n: int) -> tuple[int, int]:
    """Where the n-th piece starts, and how much of it is hashed."""
    start = length * n // pieces
    return start, min(length * (n + 1) // pieces - start, _HASHED_LETTERS)


def _list_of(text: Array, at: int, size: int, length: int, n: int, lists: int) -> int:
    mixed = (length << 20 | n) * MIXER
    for letter in range(at, at + size):
        mixed = (mixed + get(text, letter)) * MIXER
    return (mixed >> 32) & (lists - 1)


@Kernel
def hash_pieces(codes: Array, starts: Array, piece_starts: Array, lists: int, out: Array) -> None:
    for row in range(starts.size - 1):
        text, first = item(codes, starts, row), get(piece_starts, row)
        pieces = get(piece_starts, row + 1) - first
        for n in range(pieces):
            at, size = _piece(text.size, pieces, n)
            put(out, first + n, _list_of(text, at, size, text.size, n, lists))


@cache
def _floor(score: Function, counts: Function) -> Function:
    def floor(common: int, a: int, b: int, context: Any) -> float:
        sign, constants, same_initial = context
        best = counts(float(common), float(a), float(b), same_initial)
        return sign * score(best, float(a), float(b), constants)

    return floor


@cache
def pieces_kernel(score: Function, bound: Bound) -> Kernel:
    """For each length, one piece more than the edits from any passing length can break."""
    needed = least_common(_floor(score, bound.counts))
    counts, breaks, _ = bound

    def count_pieces(
        lengths: Array, sign: float, limit: float, constants: Array, out: Array
    ) -> None:
        for n in range(lengths.size):
            b, edits = get(lengths, n), 0.0
            for a in range(b, min(2 * b, b + 64) + 1):
                need = needed(a, b, limit, (sign, constants, True))
                if need <= b:
                    edits = max(edits, counts(float(need), float(a), float(b), True))
            put(out, n, breaks * edits + 1)

    return Kernel(count_pieces)


class _Query(NamedTuple):
    row: int
    text: Array
    histogram: Array
    signature: int
    items: Catalogue
    seen: Array
    """The last row, counted from 1, that each item was scored for."""
    context: Context
    collector: Collector


@cache
def _sifter(pair: Function, floor: Function, initials: bool) -> tuple[Function, Function]:
    """Scores a list's items whose signatures differ from the query's by a band's number of bits."""
    needed = least_common(floor)

    def spare(query: _Query, length: int, same_initial: bool) -> int:
        a, collector = query.text.size, query.collector
        case = collector.sign, query.context.constants, same_initial
        need = needed(a, length, limit_of(collector, query.row), case)
        return a + length - 2 * need if need <= min(a, length) else -1

    def spares(query: _Query, length: int) -> tuple[int, int]:
        """In how many letters a pair may differ, with the same initial and with another."""
        most = spare(query, length, True)
        return most, spare(query, length, False) if initials else most

    def next_hits(query: _Query, lists: Lists, at: int, stop: int, low: int, high: Any) -> Any:
        zero = zeros(int64, AT_ONCE)
        while at < stop:
            unlike = load(lists.signatures, at, zero) ^ query.signature
            if initials:
                bits = popcount((unlike >> INITIAL_BITS) & _ALL_BUT_INITIAL)
                most = where((unlike & _INITIAL_MASK) == 0, splat(high[0], zero), high[1])
            else:
                bits = popcount(unlike)
                most = splat(high[0], zero)
            hits = lane_bits((bits <= most) & (bits >= low))
            if hits:
                return at, hits & ((1 << min(stop - at, AT_ONCE)) - 1)
            at += AT_ONCE
        return stop, 0

    def consider(query: _Query, column: int, length: int, most: int) -> bool:
        row, a, histogram, _, items, seen, context, collector = query
        x = load(histogram, 0, zeros(int8, CLASSES))
        y = load(items.histograms, column * CLASSES, x)
        differing = sum_lanes(convert(where(x > y, x - y, y - x), int16))
        spend(collector, 50)
        if differing > most or get(seen, column) == row - collector.top + 1:
            return False
        b = item(items.codes, items.starts, column)
        common = min((a.size + b.size - differing) >> 1, a.size, b.size)
        best_case = collector.sign, context.constants, True
        if not wants(collector, row, column, floor(common, a.size, b.size, best_case)):
            return False
        put(seen, column, row - collector.top + 1)
        spend(collector, 30 + 1.5 * (a.size + b.size) + 0.02 * a.size * b.size)
        return offer(collector, row, column, collector.sign * pair(a, b, context))

    def sift(query: _Query, lists: Lists, n: int, length: int, band: Any, most: Any) -> Any:
        stop = get(lists.starts, n + 1)
        start = get(lists.starts, n)
        at = first_from(lists.items, start, stop, first_column(query.collector, query.row))
        spend(query.collector, 25 + 0.25 * (stop - at))
        while at < stop:
            high = min(most[0], band[1]), min(most[1], band[1])
            at, hits = next_hits(query, lists, at, stop, band[0], high)
            while hits:
                if consider(query, get(lists.items, at + trailing_zeros(hits)), length, most[0]):
                    most = spares(query, length)
                hits &= hits - 1
            at += AT_ONCE
        return most

    return spares, sift


@cache
def search_kernel(pair: Function, score: Function, bound: Bound) -> Kernel:
    """A search for the best goes through widening bands of signatures, to lower its limit early."""
    floor = _floor(score, bound.counts)
    counts, breaks, initials = bound
    spares, sift = _sifter(pair, floor, initials)

    def edits_for(a: int, b: int, spare: int) -> int:
        return breaks * int(counts((a + b - spare) / 2, float(a), float(b), True))

    most_edits = edits_for if breaks else lambda a, b, spare: _EVERYTHING

    def visit(bucket: int, state: Any) -> None:
        query, pieces, by_piece, done, reach, unfinished = state
        buckets, a = query.items.buckets, query.text.size
        b, cuts = get(buckets.sizes, bucket), get(pieces, bucket)
        most = spares(query, b)
        fewest_bits = done + 1 if abs(a - b) <= done else 0
        band = fewest_bits, reach
        put(unfinished, 0, get(unfinished, 0) | (most[0] > reach))
        spend(query.collector, 40)
        if most[0] < band[0]:
            return
        edits = most_edits(a, b, most[0])
        members = get(buckets.starts, bucket + 1) - get(buckets.starts, bucket)
        whole = edits >= cuts or members < 25 * (edits + 1) * (edits + 2)
        lists = Lists(buckets.starts, buckets.items, query.items.signatures) if whole else by_piece
        for n in range(1 if whole else edits + 1):
            size = first = last = 0
            if not whole:
                place, size = _piece(b, cuts, n)
                first = max(place - n, place + a - b - (edits - n), 0)
                last = min(place + n, place + a - b + (edits - n), a - size)
            for at in range(first, last + 1):
                chosen = bucket
                if not whole:
                    chosen = _list_of(query.text, at, size, b, n, lists.starts.size - 1)
                most = sift(query, lists, chosen, b, band, most)

    visit_all = outwards(floor, visit)

    def search_letters(
        codes: Array,
        starts: Array,
        missing: Array,
        items: Catalogue,
        pieces: Array,
        by_piece: Lists,
        scratch: Array,
        seen: Array,
        context: Context,
        collector: Collector,
    ) -> None:
        histogram, unfinished = scratch[:CLASSES], scratch[CLASSES:]
        for row in range(collector.top, collector.top + len(collector.best_keys)):
            text = item(codes, starts, row)
            _count(text, items.scheme.classes, histogram)
            signature = _signature(text, histogram, items.scheme, initials)
            query = _Query(row, text, histogram, signature, items, seen, context, collector)
            done = -1
            reach = 4 if collector.best_keys.size else _EVERYTHING
            while not get(missing, row):
                put(unfinished, 0, 0)
                state = query, pieces, by_piece, done, reach, unfinished
                best_case = collector.sign, context.constants, True
                cut_short = visit_all(
                    items.buckets, text.size, reach, row, collector, best_case, state
                )
                if not (cut_short or get(unfinished, 0)):
                    break
                done = reach
                reach = reach * 3 // 2 if reach < 32 else _EVERYTHING

    return Kernel(search_letters)
