"""Looks closely where a pattern may end, and finds each occurrence's distance and start."""

from functools import cache
from typing import Any, NamedTuple

from numpy import int64

from howfar.compiler import Kernel
from howfar.compiler.foreign import spend
from howfar.items.packed import Sequences, sequence_at
from howfar.shapes.alignment.edit_loops import Alignment, forget, mark_matches
from howfar.simd.primitives import Array, Function, first_lane, get, load, put, splat, zeros


class Texts(NamedTuple):
    letters: Array
    starts: Array
    """Text n is `letters[starts[n]:starts[n + 1]]`. No occurrence spans two."""


class Room(NamedTuple):
    lookup: Array
    """A zero for each letter."""
    distances: Array
    backwards: Array
    """The same, from an end to each start."""
    reversed_pattern: Array
    reversed_text: Array
    check: Any


@cache
def _last_row(alignment: Alignment) -> Function:
    start, step = alignment.start, alignment.step

    def last_row(pattern: Array, text: Array, skipping: int, room: Room, out: Array) -> None:
        """The table's last row. Skipping a letter at the text's start costs `skipping`."""
        zero, work = zeros(int64, 1), 0
        for j in range(text.size):
            put(out, j, skipping)  # until the end, how it changes from the letter before
        for top in range(0, pattern.size, 64):
            rows, slopes = pattern[top : top + 64], start(zero)
            mark_matches(rows, room.lookup)
            for j in range(text.size):
                change = splat(get(out, j), zero)
                matches = load(room.lookup, get(text, j), zero)
                slopes, (fell, not_risen) = step(slopes, matches, (change, change - 1))
                last = rows.size - 1
                put(out, j, first_lane(((~not_risen >> last) & 1) - ((fell >> last) & 1)))
            forget(rows, room.lookup)
            work = spend(text.size, work, room.check)
        distance = pattern.size
        for j in range(text.size):
            distance += get(out, j)
            put(out, j, distance)

    return last_row


def _reversed(source: Array, target: Array) -> Array:
    for n in range(source.size):
        put(target, n, get(source, source.size - 1 - n))
    return target[: source.size]


@cache
def _length_finder(alignment: Alignment) -> Function:
    last_row = _last_row(alignment)

    def longest(pattern: Array, before: Array, distance: int, room: Room) -> int:
        """Of the stretches at this distance that end where `before` does."""
        if not distance:
            return pattern.size
        text = before[max(before.size - pattern.size - distance, 0) :]
        reversed_pattern = _reversed(pattern, room.reversed_pattern)
        reversed_text = _reversed(text, room.reversed_text)
        last_row(reversed_pattern, reversed_text, 1, room, room.backwards)
        length = text.size
        while get(room.backwards, length - 1) != distance:
            length -= 1
        return length

    return longest


def _text_at(starts: Array, place: int) -> int:
    low, high = 0, starts.size - 1
    while high - low > 1:
        middle = (low + high) >> 1
        if get(starts, middle) <= place:
            low = middle
        else:
            high = middle
    return low


@cache
def hit_finder(alignment: Alignment) -> Kernel:
    last_row = _last_row(alignment)
    longest = _length_finder(alignment)

    def find_hits(
        patterns: Sequences, budgets: Array, texts: Texts, stretches: Array, room: Room, hits: Array
    ) -> int:
        """Lists and counts the ends that are within budget, and no farther than those beside them.

        A stretch is a pattern, a first and a last end. A hit is a pattern, a start, a stop and a
        distance.
        """
        count, work, row = 0, 0, room.distances
        for n in range(len(stretches)):
            owner, low = stretches[n, 0], stretches[n, 1]
            pattern = sequence_at(patterns, owner)
            budget = get(budgets, owner)
            while low <= stretches[n, 2]:
                text = _text_at(texts.starts, low - 1)
                start, stop = get(texts.starts, text), get(texts.starts, text + 1)
                first = max(low - 1 - pattern.size - budget, start)
                high = min(stretches[n, 2], stop)
                window = texts.letters[first : min(high + 1, stop)]
                last_row(pattern, window, 0, room, row)
                for j in range(low - first - 1, high - first):
                    distance = get(row, j)
                    beside = min(get(row, max(j - 1, 0)), get(row, min(j + 1, window.size - 1)))
                    if distance <= min(budget, beside):
                        length = longest(pattern, window[: j + 1], distance, room)
                        end = first + j + 1
                        hits[count, 0] = owner
                        hits[count, 1] = end - length
                        hits[count, 2] = end
                        hits[count, 3] = distance
                        count += 1
                        work = spend(length * (pattern.size // 64 + 1), work, room.check)
                work = spend(window.size * (pattern.size // 64 + 1), work, room.check)
                low = high + 1
        return count

    return Kernel(find_hits)
