"""The number of places where two items of one length differ."""

from collections.abc import Iterator
from math import nan
from typing import Any

import numpy as np
from numpy import int32

from howfar.items.bits import BitRows, is_bits
from howfar.items.frames import as_frame, column_order
from howfar.items.kinds import Kind, classify
from howfar.items.missing import is_missing
from howfar.items.packed import Sequences
from howfar.items.sequences import as_sequences
from howfar.items.sparse import is_sparse
from howfar.items.vectors import holds_vectors
from howfar.measures.edit_distances import of_the_longer
from howfar.measures.sequence import SequenceMetric
from howfar.measures.vector import VectorMetric
from howfar.runtime.threads import Run
from howfar.search.comparison import Comparison, Tiling
from howfar.search.filters import Filter, FilterRequest
from howfar.search.planner import OneCall, PlainJob
from howfar.shapes.alignment.comparison import SequenceComparison
from howfar.shapes.alignment.counting import Counting, Gaps
from howfar.shapes.alignment.workspace import Workspace
from howfar.shapes.bits.comparison import BitsComparison
from howfar.shapes.dense.fold import FoldFormula
from howfar.shapes.direct import Direct
from howfar.simd.primitives import Array, Lanes, convert, fma, get, load, sum_lanes, where, zeros

_AT_ONCE = 16


class Hamming(SequenceMetric, name="hamming"):
    """d = the number of places that differ; s = 1 − d / the length

    It also compares vectors, `Bits`, and rows of frames of any values. Unequal lengths raise.

    >>> import howfar as hf
    >>> hf.Hamming().distance("karolin", "kathrin")
    3
    """

    def counting(self) -> Counting:
        gaps = Gaps(reach=0, in_place=True)
        return Counting(_differences, of_the_longer, whole_numbers=True, gaps=gaps, cost=0.0)

    def _compare(self, given: list[Any], similarity: bool) -> Comparison:
        if _are_vectors(given):
            return OF_VECTORS._compare(given, similarity)
        sides = as_sequences(_rows_of_frames(given), self.tokens)
        return _OfSequences(sides[0], sides[-1], self._counting, similarity)

    def one_call(self, job: PlainJob) -> OneCall | None:
        return OF_VECTORS.one_call(job) if job.arrays else super().one_call(job)

    def _pack_once(self, items: Any) -> Any:
        return OF_VECTORS._pack_once(items) if _are_vectors([items]) else None

    def _compare_packed(self, queries: Any, packed: Any, similarity: bool) -> Comparison | None:
        if not _are_vectors([queries]):
            return None
        return OF_VECTORS._compare_packed(queries, packed, similarity)

    def _score(self, a: Any, b: Any, similarity: bool, direct: Direct) -> float:
        if all(type(item) is np.ndarray and item.dtype.char in "?bBfd" for item in (a, b)):
            return OF_VECTORS._score(a, b, similarity, direct)
        return super()._score(a, b, similarity, direct)


def _are_vectors(given: list[Any]) -> bool:
    if any(is_bits(data) or is_sparse(data) for data in given):
        return True
    if any(map(_starts_with_text, given)):
        return False
    if not all(map(holds_vectors, given)):
        return False
    _, kinds = classify(given)
    return Kind.TEXT not in kinds and Kind.MEMBERS not in kinds


def _starts_with_text(data: Any) -> bool:
    is_column = isinstance(data, list | tuple) or type(data).__name__ == "Series"
    return is_column and isinstance(next(iter(data), None), str | bytes)


def _rows_of_frames(given: list[Any]) -> list[Any]:
    frames = [as_frame(data) for data in given]
    names: list[str] = next((frame.columns for frame in frames if frame is not None), [])
    if len(names) < 2:
        return given

    def rows_of(frame: Any) -> list[Any]:
        return list(map(_row, frame[:, column_order(frame.columns, names)].rows()))

    sides = zip(given, frames, strict=True)
    return [data if frame is None else rows_of(frame) for data, frame in sides]


def _row(cells: tuple[Any, ...]) -> list[Any] | None:
    """Each library has its own ways to be missing, which must all be equal."""
    row = [None if is_missing(cell) else cell for cell in cells]
    return row if any(cell is not None for cell in row) else None


def _differences(a: Array, b: Array, limit: float, work: Workspace) -> float:
    if a.size != b.size:
        return nan
    same = zero = zeros(int32, _AT_ONCE)
    whole = a.size & -_AT_ONCE
    for at in range(0, whole, _AT_ONCE):
        same += convert(load(a, at, zero) == load(b, at, zero), int32)
    count = whole - sum_lanes(same)
    for at in range(whole, a.size):
        count += get(a, at) != get(b, at)
    return float(count)


class _OfSequences(SequenceComparison):
    def score(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        scores = super().score(rows, columns)
        for n in np.flatnonzero(np.isnan(scores)):
            i, j = rows[n], columns[n]
            if not (self.left.missing[i] or self.right.missing[j]):
                _require_one_length(
                    self.left.lengths(range(i, i + 1)), self.right.lengths(range(j, j + 1))
                )
        return scores

    def filters(self, request: FilterRequest) -> Iterator[Filter]:
        # Unequal lengths are left to a scan, which raises.
        lengths = request.keep("lengths", lambda: _extremes(self.right))
        if len({*lengths, *_extremes(self.left)}) == 1:
            yield from super().filters(request)

    def tiling(self, tolerance: float, run: Run) -> Tiling:
        left, right = self.left, self.right
        length = _require_one_length(*(side.lengths()[side.missing == 0] for side in (left, right)))
        if not length or min(self.shape) < 8:
            return super().tiling(tolerance, run)
        dtype = np.float32 if self._alphabet < 2**24 else np.float64
        a, b = (_as_vectors(side, length, dtype) for side in (left, right))
        # Counts are exact in float32 too, but only float64 rounds a similarity well enough.
        tolerance = tolerance if self.similarity or length > 2**24 else max(tolerance, 1e-4)
        return OF_VECTORS.compare(a, b, self.similarity).tiling(tolerance, run)


def _extremes(items: Sequences) -> tuple[int, ...]:
    lengths = items.lengths()[items.missing == 0]
    return (int(lengths.min()), int(lengths.max())) if len(lengths) else ()


def _require_one_length(*lengths: np.ndarray) -> int:
    every = np.concatenate(lengths)
    if len(every) and every.min() != every.max():
        raise ValueError(
            f"hamming needs items of one length, but these have {every.min()} and {every.max()}. "
            "levenshtein allows any"
        )
    return int(every.max(initial=0))


def _as_vectors(items: Sequences, length: int, dtype: type) -> np.ndarray:
    vectors: np.ndarray = np.full((items.size, length), nan, dtype)
    vectors[items.missing == 0] = items.codes.reshape(-1, length)
    return vectors


class _OfVectors(VectorMetric):
    def formula(self, dimensions: int) -> FoldFormula:
        length = np.array([float(dimensions)])
        return FoldFormula(
            _differs_unless_nan, tile_term=_differs, similarity=_share_alike, constants=length
        )

    def _compare_bits(self, sides: list[BitRows], similarity: bool) -> Comparison:
        score = _bits_alike if similarity else _bits_unlike
        length = np.array([float(sides[0].length)])
        return BitsComparison(sides[0], sides[-1], score, length, whole_numbers=not similarity)


def _bits_unlike(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Lanes:
    return fma(ab, -2.0, aa + bb)


def _bits_alike(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Lanes:
    return _share_alike(_bits_unlike(ab, aa, bb, constants), constants)


def _differs(x: Lanes, y: Lanes, weight: Lanes, constants: Array) -> Lanes:
    return where(x == y, 0.0, weight)


def _differs_unless_nan(x: Lanes, y: Lanes, weight: Lanes, constants: Array) -> Lanes:
    return where((x == x) & (y == y), _differs(x, y, weight, constants), nan)


def _share_alike(total: Lanes, constants: Array) -> Lanes:
    return (constants[0] - total) / constants[0]


OF_VECTORS = _OfVectors()
