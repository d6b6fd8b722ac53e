"""Numbers things so that equal ones get the same number, with a hash table.

Most of the time would go into waiting for memory, so things are taken in batches, and each step
for a batch fetches what the next step reads. A slot of the table holds a thing's position plus one,
under a few bits of its hash that spare most comparisons.
"""

from typing import Any, NamedTuple

from numpy import int64

from howfar.compiler import Kernel
from howfar.compiler.foreign import address_of, call, type_of, unwind, word_in
from howfar.simd.primitives import Array, Function, bit_length, get, on_stack, prefetch, put, where
from howfar.simd.scratch import MIXER

_BATCH = 32
_EQUAL = 2  # Py_EQ


class Numbering(NamedTuple):
    table: Array
    numbers: Array
    """Of each thing, counted in order of appearance."""
    firsts: Array
    """For each number, the first thing that has it."""


def _numbering(hashed: Function, same: Function, fetch: Function, keep_gil: bool = False) -> Kernel:
    """Of `(things, n)`, and `same` of `(things, n, other)`. The kernel gives the new count.

    `things.starts` says where each is, and `hashed` may be what fills that in.
    """

    def number_equals(things: Any, start: int, stop: int, count: int, out: Numbering) -> int:
        table, numbers, firsts = out
        mixes, guesses = on_stack(int64, _BATCH), on_stack(int64, _BATCH)
        mask, tag_bits = table.size - 1, 2**32 - (1 << bit_length(numbers.size))
        for first in range(start, stop, _BATCH):
            size = min(_BATCH, stop - first)
            for k in range(size):
                mixed = hashed(things, first + k) * MIXER
                put(mixes, k, (mixed ^ mixed >> 32) * MIXER)
                prefetch(address_of(table) + 4 * (get(mixes, k) >> 32 & mask))
            for k in range(size):
                other = (get(table, get(mixes, k) >> 32 & mask) ^ get(mixes, k) & tag_bits) - 1
                put(guesses, k, where((other >= 0) & (other < first), other, first))
                prefetch(address_of(numbers) + 4 * get(guesses, k))
                prefetch(address_of(things.starts) + 8 * get(guesses, k))
            for k in range(size):
                fetch(things, get(guesses, k))
            for n in range(first, first + size):
                slot, tag = get(mixes, n - first) >> 32 & mask, get(mixes, n - first) & tag_bits
                while True:
                    other = (get(table, slot) ^ tag) - 1
                    if not get(table, slot):
                        put(table, slot, tag | n + 1)
                        put(firsts, count, n)
                        put(numbers, n, count)
                        count += 1
                        break
                    if other < n and same(things, n, other):
                        put(numbers, n, get(numbers, other))
                        break
                    slot = slot + 1 & mask
        return count

    return Kernel(number_equals, keep_gil)


class Stretches(NamedTuple):
    """Of bytes, each with a label."""

    data: Array
    starts: Array
    labels: Array


def _hash_stretch(things: Stretches, n: int) -> int:
    content = things.data[get(things.starts, n) : get(things.starts, n + 1)]
    mixed = get(things.labels, n) * MIXER
    for at in range(0, content.size - 7, 8):
        mixed = (mixed ^ mixed >> 29 ^ word_in(content, at)) * MIXER
    for at in range(content.size & -8, content.size):
        mixed = (mixed ^ get(content, at)) * MIXER
    return mixed


def _same_stretch(things: Stretches, n: int, other: int) -> bool:
    data, starts, labels = things
    a, b = get(starts, n), get(starts, other)
    size = get(starts, n + 1) - a
    if size != get(starts, other + 1) - b or get(labels, n) != get(labels, other):
        return False
    unequal = False
    for at in range(size):
        unequal |= get(data, a + at) != get(data, b + at)
    return not unequal


def _fetch_stretch(things: Stretches, n: int) -> None:
    prefetch(address_of(things.data) + get(things.starts, n))


class Runs(NamedTuple):
    """Of codes, all of one length."""

    codes: Array
    starts: Array
    length: int


def _hash_run(things: Runs, n: int) -> int:
    mixed = 0
    for at in range(get(things.starts, n), get(things.starts, n) + things.length):
        mixed = (mixed ^ mixed >> 29 ^ get(things.codes, at)) * MIXER
    return mixed


def _same_run(things: Runs, n: int, other: int) -> bool:
    codes, a, b = things.codes, get(things.starts, n), get(things.starts, other)
    at = 0
    while at < things.length and get(codes, a + at) == get(codes, b + at):
        at += 1
    return at == things.length


def _fetch_run(things: Runs, n: int) -> None:
    prefetch(address_of(things.codes) + 4 * get(things.starts, n))


class Objects(NamedTuple):
    """Python's, which are equal as a dictionary's keys are."""

    listed: Any
    """A list that nothing else can change."""
    starts: Array
    """Room for their addresses."""
    usual_type: Any
    unusual: Array
    """Counts the objects of other types."""


def _hash_object(things: Objects, n: int) -> int:
    thing = call("PyList_GetItem", (things.listed, n))
    put(things.starts, n, thing)
    put(things.unusual, 0, get(things.unusual, 0) + (type_of(thing) != int64(things.usual_type)))
    hashed = call("PyObject_Hash", (thing,))
    if hashed == -1:
        unwind()
    return hashed


def _same_object(things: Objects, n: int, other: int) -> bool:
    a, b = get(things.starts, n), get(things.starts, other)
    if call("PyObject_Hash", (a,)) != call("PyObject_Hash", (b,)):
        return False
    answer = call("PyObject_RichCompareBool", (a, b, _EQUAL)) << 32  # a C int
    if answer < 0:
        unwind()
    return answer > 0


def _fetch_object(things: Objects, n: int) -> None:
    prefetch(get(things.starts, n))
    prefetch(get(things.starts, n) + 64)


KERNELS = {
    Stretches: _numbering(_hash_stretch, _same_stretch, _fetch_stretch),
    Runs: _numbering(_hash_run, _same_run, _fetch_run),
    Objects: _numbering(_hash_object, _same_object, _fetch_object, keep_gil=True),
}
