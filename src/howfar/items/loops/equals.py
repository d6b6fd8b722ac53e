"""Numbers keys so that equal ones get the same number, with a hash table.

Most of the time would go into waiting for memory, so keys are taken in batches, and each step
for a batch fetches what the next step reads. A slot of the table holds a key's position plus one,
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
    """Of each key, counted in order of appearance."""
    firsts: Array
    """For each number, the first key that has it."""


def _numbering(hashed: Function, same: Function, fetch: Function, keep_gil: bool = False) -> Kernel:
    """From `hashed(keys, n)`, `same(keys, n, other)` and `fetch(keys, n)`.

    The kernel gives the new count of distinct keys. `keys.starts` says where each key is, and
    `hashed` may be what fills that in.
    """

    def number_equals(keys: Any, start: int, stop: int, count: int, out: Numbering) -> int:
        table, numbers, firsts = out
        mixes, guesses = on_stack(int64, _BATCH), on_stack(int64, _BATCH)
        mask, tag_bits = table.size - 1, 2**32 - (1 << bit_length(numbers.size))
        for first in range(start, stop, _BATCH):
            size = min(_BATCH, stop - first)
            for k in range(size):
                mixed = hashed(keys, first + k) * MIXER
                put(mixes, k, (mixed ^ (mixed >> 32)) * MIXER)
                prefetch(address_of(table) + 4 * ((get(mixes, k) >> 32) & mask))
            for k in range(size):
                entry = get(table, (get(mixes, k) >> 32) & mask)
                other = (entry ^ (get(mixes, k) & tag_bits)) - 1
                put(guesses, k, where((other >= 0) & (other < first), other, first))
                prefetch(address_of(numbers) + 4 * get(guesses, k))
                prefetch(address_of(keys.starts) + 8 * get(guesses, k))
            for k in range(size):
                fetch(keys, get(guesses, k))
            for n in range(first, first + size):
                slot = (get(mixes, n - first) >> 32) & mask
                tag = get(mixes, n - first) & tag_bits
                while True:
                    other = (get(table, slot) ^ tag) - 1
                    if not get(table, slot):
                        put(table, slot, tag | (n + 1))
                        put(firsts, count, n)
                        put(numbers, n, count)
                        count += 1
                        break
                    if other < n and same(keys, n, other):
                        put(numbers, n, get(numbers, other))
                        break
                    slot = (slot + 1) & mask
        return count

    return Kernel(number_equals, keep_gil)


class Stretches(NamedTuple):
    """Of bytes, each with a label."""

    data: Array
    starts: Array
    labels: Array


def _hash_stretch(keys: Stretches, n: int) -> int:
    content = keys.data[get(keys.starts, n) : get(keys.starts, n + 1)]
    mixed = get(keys.labels, n) * MIXER
    for at in range(0, content.size - 7, 8):
        mixed = (mixed ^ (mixed >> 29) ^ word_in(content, at)) * MIXER
    for at in range(content.size & -8, content.size):
        mixed = (mixed ^ get(content, at)) * MIXER
    return mixed


def _same_stretch(keys: Stretches, n: int, other: int) -> bool:
    data, starts, labels = keys
    a, b = get(starts, n), get(starts, other)
    size = get(starts, n + 1) - a
    if size != get(starts, other + 1) - b or get(labels, n) != get(labels, other):
        return False
    unequal = False
    for at in range(size):
        unequal |= get(data, a + at) != get(data, b + at)
    return not unequal


def _prefetch_stretch(keys: Stretches, n: int) -> None:
    prefetch(address_of(keys.data) + get(keys.starts, n))


class Runs(NamedTuple):
    """Of codes, all of one length."""

    codes: Array
    starts: Array
    length: int


def _hash_run(keys: Runs, n: int) -> int:
    mixed = 0
    for at in range(get(keys.starts, n), get(keys.starts, n) + keys.length):
        mixed = (mixed ^ (mixed >> 29) ^ get(keys.codes, at)) * MIXER
    return mixed


def _same_run(keys: Runs, n: int, other: int) -> bool:
    codes = keys.codes
    a, b = get(keys.starts, n), get(keys.starts, other)
    at = 0
    while at < keys.length and get(codes, a + at) == get(codes, b + at):
        at += 1
    return at == keys.length


def _prefetch_run(keys: Runs, n: int) -> None:
    prefetch(address_of(keys.codes) + 4 * get(keys.starts, n))


class Objects(NamedTuple):
    """Python's, which are equal as a dictionary's keys are."""

    listed: Any
    """A list that nothing else can change."""
    starts: Array
    """Room for their addresses."""
    usual_type: Any
    unusual: Array
    """Counts the objects of other types."""


def _hash_object(keys: Objects, n: int) -> int:
    key = call("PyList_GetItem", (keys.listed, n))
    put(keys.starts, n, key)
    put(keys.unusual, 0, get(keys.unusual, 0) + (type_of(key) != int64(keys.usual_type)))
    hashed = call("PyObject_Hash", (key,))
    if hashed == -1:
        unwind()
    return hashed


def _same_object(keys: Objects, n: int, other: int) -> bool:
    a, b = get(keys.starts, n), get(keys.starts, other)
    if call("PyObject_Hash", (a,)) != call("PyObject_Hash", (b,)):
        return False
    answer = call("PyObject_RichCompareBool", (a, b, _EQUAL)) << 32  # a C int
    if answer < 0:
        unwind()
    return answer > 0


def _prefetch_object(keys: Objects, n: int) -> None:
    prefetch(get(keys.starts, n))
    prefetch(get(keys.starts, n) + 64)


KERNELS = {
    Stretches: _numbering(_hash_stretch, _same_stretch, _prefetch_stretch),
    Runs: _numbering(_hash_run, _same_run, _prefetch_run),
    Objects: _numbering(_hash_object, _same_object, _prefetch_object, keep_gil=True),
}
