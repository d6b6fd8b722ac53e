"""A shortest list of edits, for sequences of any length."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from howfar.compiler import kernel_of
from howfar.compiler.cache import entry_address
from howfar.compiler.loader import builtin
from howfar.items.packed import Sequences
from howfar.shapes.alignment import script_loops
from howfar.shapes.alignment.direct_texts import LONGEST_TEXT, text_slots
from howfar.shapes.alignment.edit_loops import Alignment, in_waves, pair_distance
from howfar.shapes.alignment.script_loops import Factory, Record, record_size, turns_for
from howfar.shapes.alignment.workspace import WAVE_LANES, WAVE_ROWS, Workspace, workspace
from howfar.shapes.direct import FASTCALL, slots_of
from howfar.simd.primitives import Array

_LARGEST_RECORD = 2**20  # words


class Scripts:
    def __init__(self, alignment: Alignment, kind: type) -> None:
        """Each edit is of this `kind`, a named tuple."""
        self._alignment = alignment
        kept = np.zeros(3 * script_loops.KEPT_PLACES**2, np.int64)
        self._factory = Factory(kind, tuple, script_loops.OPERATIONS, kept)

    def of_texts(self, a: Any, b: Any) -> Any:
        """False unless these are two short strings. It replaces itself by compiled code."""
        if not (type(a) is str and sys._is_gil_enabled()):
            return False
        size = record_size(LONGEST_TEXT, turns_for(LONGEST_TEXT, LONGEST_TEXT, LONGEST_TEXT))
        slopes = np.empty(size, np.int64)
        *objects, kept = self._factory
        slots = np.array([*text_slots(), *slots_of(slopes, kept), *map(id, objects)], np.int64)
        address = entry_address(script_loops.texts_entry(self._alignment), FASTCALL, "bare")
        # Only the first thread's function stands, with what it points into.
        own = builtin("edits", address, slots.ctypes.data), slots, slopes
        vars(self)["of_texts"] = vars(self).setdefault("_entry", own)[0]
        return self.of_texts(a, b)

    def of_sequences(self, first: Sequences, second: Sequences) -> list[Any]:
        a, b = first.codes, second.codes
        work = workspace(max(first.alphabet, second.alphabet), len(a) + len(b))
        distance = len(a) + len(b)  # a bound will do
        if _record_for(a, b, distance) is None:
            distance = kernel_of(pair_distance(self._alignment))(a, b, distance, work)
        edits = np.concatenate(list(self._last_first(a, b, (0, 0), distance, work)))
        out = [None] * len(edits)
        script_loops.list_kernel(edits, len(edits), self._factory, out)
        return out

    def _last_first(
        self, a: Array, b: Array, corner: tuple[int, int], distance: int, work: Workspace
    ) -> Iterator[Array]:
        """Hirschberg's method: find where a best alignment crosses the middle of b, and split."""
        if (record := _record_for(a, b, distance)) is not None:
            edits = np.empty((distance, 3), np.int64)
            count = kernel_of(script_loops.tracer(self._alignment))(a, b, record, work, edits)
            yield edits[:count] + np.array([0, *corner])
            return
        middle, band = len(b) // 2, _band(a, b, distance)
        before = self._last_column(a, b[:middle], band, work)
        after = self._last_column(a[::-1].copy(), b[middle:][::-1].copy(), band, work)[::-1]
        split = int((before + after).argmin())
        cost_before, cost_after = int(before[split]), int(after[split])
        later = corner[0] + split, corner[1] + middle
        del before, after
        yield from self._last_first(a[split:], b[middle:], later, cost_after, work)
        yield from self._last_first(a[:split], b[:middle], corner, cost_before, work)

    def _last_column(self, a: Array, b: Array, band: tuple[int, int], work: Workspace) -> Array:
        """The distance of each prefix of `a` to `b`: never too low, and exact in the band."""
        kernel_of(in_waves(self._alignment))(a, b, *band, work, None)
        waves = -(-len(a) // WAVE_ROWS)
        slopes = work.words[: waves * 2 * WAVE_LANES].reshape(waves, 2, WAVE_LANES)
        by_row = np.ascontiguousarray(slopes.transpose(1, 0, 2)[..., ::-1], "<i8").reshape(2, -1)
        ups, downs = np.unpackbits(by_row.view(np.uint8), 1, len(a), "little").astype(np.int32)
        return np.cumsum(np.concatenate([[len(b)], ups - downs]))


def _band(a: Array, b: Array, distance: int) -> tuple[int, int]:
    return (distance + len(a) - len(b)) // 2, (distance + len(b) - len(a)) // 2


def _record_for(a: Array, b: Array, distance: int) -> Record | None:
    """None if it would be too large."""
    band = _band(a, b, distance)
    turns = turns_for(len(b), *band)
    size = record_size(len(a), turns)
    if size > _LARGEST_RECORD and len(b) > 1:
        return None
    return Record(np.empty(size, np.int64), *band, turns)
