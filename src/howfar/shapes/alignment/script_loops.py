"""Lists the edits themselves, by walking back through the slopes of a bit-parallel pass."""

from functools import cache
from typing import Any, NamedTuple

from numpy import int32, int64

from howfar.compiler import Kernel
from howfar.compiler.foreign import (
    address_of,
    array_at,
    call,
    copy_text,
    text_length,
    unwind,
    word_at,
)
from howfar.shapes.alignment.direct_texts import LONGEST_TEXT, TEXT_SLOTS, text_space
from howfar.shapes.alignment.edit_loops import (
    Alignment,
    first_column,
    forget,
    in_waves,
    mark_matches,
    without_common_ends,
)
from howfar.shapes.alignment.workspace import WAVE_LANES, WAVE_ROWS, Workspace
from howfar.shapes.direct import listed
from howfar.simd.primitives import Array, Function, get, load, on_stack, put, several, store, zeros

OPERATIONS = ["replace", "delete", "insert"]
_REPLACE, _DELETE, _INSERT = range(3)
KEPT_PLACES = 64
_WORDS_PER_TURN = 2 * WAVE_LANES
_MOST_NUMBERS = 3 * LONGEST_TEXT
_NEW = 65  # Py_tp_new


class Record(NamedTuple):
    """The slopes after each turn of each wave."""

    slopes: Array
    below: int
    above: int
    turns: int


def turns_for(columns: int, below: int, above: int) -> int:
    return min(columns, WAVE_ROWS + below + above + 2) + WAVE_LANES


def record_size(rows: int, turns: int) -> int:
    return (rows + WAVE_ROWS - 1) // WAVE_ROWS * turns * _WORDS_PER_TURN


def _record_turn(record: Record, wave: int, turn: int, slopes: Any) -> None:
    store(record.slopes, (wave * record.turns + turn) * _WORDS_PER_TURN, slopes)


def _slope(record: Record, i: int, j: int, falls: int) -> int:
    """Whether the distance rises, or else falls, at letter i of the pattern and j of the text."""
    wave, stripe = i // WAVE_ROWS, (i >> 6) & (WAVE_LANES - 1)
    turn = wave * record.turns + j - first_column(wave * WAVE_ROWS, record.below) + stripe
    word = get(record.slopes, turn * _WORDS_PER_TURN + (falls + 1) * WAVE_LANES - 1 - stripe)
    return (word >> (i & 63)) & 1


def _trace(a: Array, b: Array, head: int, record: Record, edits: Array) -> int:
    """Writes rows of an operation and its two places, last first, and returns how many."""
    i, j, count = a.size, b.size, 0
    while i or j:
        if i and j and get(a, i - 1) == get(b, j - 1):
            i, j = i - 1, j - 1
            continue
        if i and (not j or _slope(record, i - 1, j - 1, 0)):
            operation, i = _DELETE, i - 1
        elif not i or (j > 1 and _slope(record, i - 1, j - 2, 1)):
            operation, j = _INSERT, j - 1
        else:
            operation, i, j = _REPLACE, i - 1, j - 1
        put(edits, 3 * count, operation)
        put(edits, 3 * count + 1, head + i)
        put(edits, 3 * count + 2, head + j)
        count += 1
    return count


@cache
def tracer(alignment: Alignment) -> Function:
    """`trace(a, b, record, workspace, edits)`. Some best alignment must keep to the band."""
    start, step, slopes, carry_count = alignment
    sweep = in_waves(alignment, _record_turn)

    def in_one_word(a: Array, b: Array, record: Record, lookup: Array) -> None:
        zero = zeros(int64, 1)
        state = start(zero)
        mark_matches(a, lookup)
        for j in range(b.size):
            state, _ = step(state, load(lookup, get(b, j), zero), several(zero, carry_count))
            ups, downs = slopes(state)
            store(record.slopes, j * _WORDS_PER_TURN + WAVE_LANES - 1, ups)
            store(record.slopes, (j + 1) * _WORDS_PER_TURN - 1, downs)
        forget(a, lookup)

    def trace(first: Array, second: Array, record: Record, work: Workspace, edits: Array) -> int:
        a, b = without_common_ends(first, second)
        if a.size > 64:
            sweep(a, b, record.below, record.above, work, record)
        elif a.size:
            in_one_word(a, b, record, work.lookup)
        return _trace(a, b, (address_of(a) - address_of(first)) // 4, record, edits)

    return trace


class Factory(NamedTuple):
    """What it takes to make Python's objects of edits."""

    kind: Any
    """A subclass of `tuple`."""
    base: Any
    names: Any
    kept: Array
    """The address of each edit at the first few places, once it is made. They last for good."""


def _made(operation: int, source: int, target: int, factory: Factory) -> int:
    fields, arguments = call("PyTuple_New", (3,)), call("PyTuple_New", (1,))
    i, j = call("PyLong_FromLongLong", (source,)), call("PyLong_FromLongLong", (target,))
    if not (fields and arguments and i and j):
        unwind()
    name = call("PyList_GetItem", (factory.names, operation))
    call("Py_IncRef", (name,))
    call("PyTuple_SetItem", (fields, 0, name))
    call("PyTuple_SetItem", (fields, 1, i))
    call("PyTuple_SetItem", (fields, 2, j))
    call("PyTuple_SetItem", (arguments, 0, fields))
    edit = call(call("PyType_GetSlot", (factory.base, _NEW)), (factory.kind, arguments, 0))
    call("Py_DecRef", (arguments,))
    if not edit:
        unwind()
    call("PyObject_GC_UnTrack", (edit,))  # it can be in no cycle
    return edit


def fill_list(edits: Array, count: int, factory: Factory, out: Any) -> None:
    """`out` is a list of `count` places."""
    for n in range(count):
        operation, source, target = get(edits, 3 * n), get(edits, 3 * n + 1), get(edits, 3 * n + 2)
        is_kept = (source | target) < KEPT_PLACES
        at = (source * KEPT_PLACES + target) * 3 + operation
        edit = get(factory.kept, at) if is_kept else 0
        if not edit:
            edit = _made(operation, source, target, factory)
        if is_kept:
            put(factory.kept, at, edit)
            call("Py_IncRef", (edit,))
        call("PyList_SetItem", (out, count - 1 - n, edit))


list_kernel = Kernel(fill_list, keep_gil=True)
ENTRY_SLOTS = TEXT_SLOTS + 7


@cache
def texts_entry(alignment: Alignment) -> Function:
    """A built-in function of two strings, which gives False for anything else.

    Its `self` is the address of slots: the space for texts, the record's slopes and the factory.
    """
    trace = tracer(alignment)

    def edits_of_texts(binding: int, arguments: int, count: int) -> int:
        slots = array_at(call("PyLong_AsLongLong", (binding,)), (ENTRY_SLOTS,), int64)
        first, second = word_at(arguments, 0), word_at(arguments, 1)
        rows, columns = text_length(first), text_length(second)
        if not (0 <= rows <= LONGEST_TEXT and 0 <= columns <= LONGEST_TEXT):
            return call("PyBool_FromLong", (0,))
        (codes, work), own = text_space(slots, 0), slots[TEXT_SLOTS:]
        a, b = codes[0][:rows], codes[1][:columns]
        copy_text(first, a)
        copy_text(second, b)
        # Not in the shared space, since making objects can let another thread in.
        edits = on_stack(int32, _MOST_NUMBERS)
        record = Record(listed(own, 0, int64), rows, columns, turns_for(columns, rows, columns))
        count = trace(a, b, record, work, edits)
        out = call("PyList_New", (count,))
        if out:
            factory = Factory(get(own, 4), get(own, 5), get(own, 6), listed(own, 2, int64))
            fill_list(edits, count, factory, out)
        return out

    return edits_of_texts
