"""Matrices and searches on the device, where only what is wanted leaves a tile."""

from collections.abc import Iterator
from functools import partial
from math import inf
from typing import Any

import numpy as np

from howfar.engines.cuda import arrays
from howfar.engines.cuda.arrays import library, on_host
from howfar.measures.base import Metric
from howfar.measures.vector import VectorMetric
from howfar.runtime.progress import Meter, Progress
from howfar.runtime.threads import cut
from howfar.search.comparison import Comparison
from howfar.search.selection import Skip, error_at, is_skipped, widened

_GROUPS_A_NEIGHBOUR = 8


class OnDevice:
    def __init__(
        self, metric: Metric, left: Any, right: Any | None, similarity: bool, progress: Progress
    ) -> None:
        self.xp, self._metric, self._progress = library(), metric, progress
        self._like = next(filter(arrays.is_on_device, (left, right)), None)
        if self._like is None:
            self.comparison = metric.compare(left, right, similarity)
        else:
            self.comparison = self._of_device_arrays(left, right, similarity)

    def _of_device_arrays(self, left: Any, right: Any | None, similarity: bool) -> Comparison:
        metric = self._metric
        if not isinstance(metric, VectorMetric) or metric.needs_dense:
            raise TypeError(
                f"{metric.name} takes its items from the host, even on a GPU. Copy them there"
            )
        sides = [
            arrays.borrowed(data) if arrays.is_on_device(data) else self.xp.asarray(data)
            for data in ([left] if right is None else [left, right])
        ]
        if any(
            side.ndim != 2 or side.dtype.kind not in "fiub" or side.shape[1] != sides[0].shape[1]
            for side in sides
        ):
            raise ValueError(
                f"expected real vectors of one length, not shapes {[side.shape for side in sides]}"
            )
        single = all(side.dtype.char in "ef" for side in sides)
        sides = [
            side.astype(np.float32 if np.can_cast(side.dtype, np.float32) else float, copy=False)
            for side in sides
        ]
        fitted = metric.fit(on_host(sides[-1])) if metric.needs_fit else metric
        comparison = fitted.compare_rows(sides[0], sides[-1], similarity)
        comparison.single = single
        return comparison

    @property
    def keeps_results(self) -> bool:
        """Whether results stay on the device, as they do for its own arrays."""
        return self._like is not None

    def result(self, array: Any) -> Any:
        return arrays.returned(array, self._like) if self.keeps_results else on_host(array)

    def _tiles(self, tolerance: float, triangle: bool) -> Iterator[tuple[range, range, Any, Any]]:
        """Rows, columns, their values, and the error bound with what scores listed pairs."""
        from howfar.engines.cuda.shapes import shape_of

        rows, columns = self.comparison.shape
        if not rows * columns:
            return
        if (shape := shape_of(self.comparison, tolerance)) is None:
            raise TypeError(
                f'{self._metric.name} has no GPU loop for these items. Use engine="cpu"'
            )
        height, width = arrays.block_shape((rows, columns), *shape.item_bytes)
        meter = Meter(rows * columns, self._progress)
        try:
            for down in cut(range(rows), height):
                left = shape.load(0, down)
                for across in cut(range(columns), width):
                    if not (triangle and across.stop <= down.start):
                        right = shape.load(1, across)
                        yield (
                            down,
                            across,
                            shape.tile(left, right),
                            shape.error_bound
                            and (shape.error_bound, partial(shape.scores, left, right)),
                        )
                    meter.advance(len(down) * len(across))
        finally:
            meter.close()

    def fill(self, out: Any, tolerance: float, mirrored: bool) -> None:
        xp, moved = self.xp, on_host if isinstance(out, np.ndarray) else lambda array: array
        for rows, columns, values, rough in self._tiles(tolerance, mirrored):
            if rough:
                needs_rescore = xp.nonzero(values != values)
                values[needs_rescore] = rough[1](*needs_rescore)
            place = slice(rows.start, rows.stop), slice(columns.start, columns.stop)
            values = moved(values.astype(out.dtype, copy=False))
            if not mirrored:
                out[place] = values
                continue
            own = np if isinstance(out, np.ndarray) else xp
            above = own.arange(rows.start, rows.stop)[:, None] <= own.arange(
                columns.start, columns.stop
            )
            for target in (out, out.T):
                own.copyto(target[place], values, where=above)

    def pairs(
        self, sign: float, limit: float, k: int, skipped: Skip
    ) -> Iterator[tuple[Any, Any, Any]]:
        """Each tile's rows, columns and keys that pass and, given `k`, may be among the best."""
        xp = self.xp
        for rows, columns, values, rough in self._tiles(1e-3, skipped is Skip.LOWER_TRIANGLE):
            keys = values if sign > 0 else xp.negative(values, out=values)
            relative, absolute = rough[0] if rough else (0, 0)
            limits = xp.full((len(rows), 1), limit)
            if k and len(columns) > k + 1:
                kth = self._ceilings(keys, k + bool(skipped))
                limits = xp.minimum(limits, kth + error_at(kth, relative, absolute))
            limits = widened(limits, relative, absolute)
            i, j = xp.nonzero(~(keys > limits) if rough else keys <= limits)
            found = rough[1](i, j) * sign if rough else keys[i, j]
            i, j = i + rows.start, j + columns.start
            passed = (found <= limit) & ~is_skipped(i, j, skipped)
            yield i[passed], j[passed], found[passed]

    def _ceilings(self, keys: Any, k: int) -> Any:
        """At least each row's k-th key: the k-th among the lowest of some groups of columns."""
        xp, groups = self.xp, min(_GROUPS_A_NEIGHBOUR * k, keys.shape[1])
        grouped = keys[:, : keys.shape[1] // groups * groups].reshape(len(keys), -1, groups)
        lowest = grouped.min(axis=1).astype(float)
        return xp.sort(xp.where(lowest == lowest, lowest, inf), axis=1)[:, k - 1 : k]
