"""Any Python function of two items as a metric."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from howfar.items.columns import as_list
from howfar.items.equals import first_equal_objects
from howfar.items.frames import as_frame, column_order
from howfar.items.pivot import LabelledRows
from howfar.measures.base import Metric
from howfar.measures.comparison import Comparison


class Function(Metric):
    """d = `function(a, b)`, on items of any kind. Passing a bare function as `metric=` makes one.

    Like SciPy's `pdist`, `condensed=True` and `within(A)` call it once a pair. Say
    `is_symmetric=False` if the order of its arguments matters.
    """

    function: Callable[[Any, Any], float]
    is_symmetric: bool = True

    name = "function"
    compares = "anything"

    @property
    def symmetric(self) -> bool:
        return self.is_symmetric

    def _compare(self, given: list[Any], similarity: bool) -> Comparison:
        def score(a: Any, b: Any) -> float:
            distance = as_score(self.function(a, b))
            return 1 / (1 + distance) if similarity else distance

        left_items, columns = _listed(given[0], None)
        return Calls(score, left_items, _listed(given[1], columns)[0] if given[1:] else left_items)


class Calls(Comparison):
    """Scores by calling Python, on the calling thread, since a function may not be thread-safe."""

    cost = 20_000.0
    compiled = False

    def __init__(
        self, function: Callable[[Any, Any], float], left: Sequence[Any], right: Sequence[Any]
    ) -> None:
        self._function, self._left, self._right = function, left, right
        self.shape = len(left), len(right)

    def score(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        pairs = zip(rows.tolist(), columns.tolist(), strict=True)
        return np.array(
            [self._function(self._left[i], self._right[j]) for i, j in pairs], np.float64
        )

    def first_equals(self, labels: np.ndarray) -> np.ndarray:
        return first_equal_objects(self._left, labels)


def as_score(result: Any) -> float:
    if isinstance(result, str | bytes) or not hasattr(result, "__float__") or np.ndim(result):
        raise TypeError(f"the function must return one number, not {result!r:.60}")
    return float(result)


def _listed(data: Any, columns: list[Any] | None) -> tuple[list[Any], list[Any] | None]:
    """The items, and their column names if they are a frame's rows."""
    if isinstance(data, LabelledRows):
        data = data.rows
    if (frame := as_frame(data)) is not None:
        order = column_order(frame.columns, columns or frame.columns)
        return list(frame.to_numpy()[:, order]), frame.columns
    return list(data if isinstance(data, np.ndarray) else as_list(data)), None
