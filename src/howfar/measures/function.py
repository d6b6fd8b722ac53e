"""Any Python function of two items as a metric."""

from collections.abc import Callable
from dataclasses import field
from functools import partial
from itertools import islice
from math import inf
from typing import Any

import numpy as np

from howfar.items.columns import as_list
from howfar.items.frames import as_frame, column_order
from howfar.items.missing import is_missing
from howfar.items.pivot import LabelledRows
from howfar.measures.base import Metric
from howfar.search.comparison import Comparison
from howfar.shapes.calls import Calls

_TRIED_ITEMS = 4


class Function(Metric):
    """d = `function(a, b)`, on items of any kind. Passing a bare function as `metric=` makes one.

    Like SciPy's `pdist`, `condensed=True` and `within(A)` take each pair in one order. Say
    `is_symmetric=False` if the order of its arguments matters, and `similarity=True` if it gives
    similarities, on any scale. Its distance is then 1 − s.

    >>> import howfar as hf
    >>> shared = hf.Function(lambda a, b: len(set(a) & set(b)), similarity=True)
    >>> shared.similarity("cart", "cat")
    3.0
    """

    function: Callable[[Any, Any], float]
    is_symmetric: bool
    gives_similarity: bool | None = field(default=None, init=False)

    name = "function"
    compares = "anything"

    def __init__(
        self,
        function: Callable[[Any, Any], float],
        is_symmetric: bool = True,
        *,
        similarity: bool | None = None,
    ) -> None:
        self._set(function=function, is_symmetric=is_symmetric, gives_similarity=similarity)

    @property
    def symmetric(self) -> bool:
        return self.is_symmetric

    @property
    def best_similarity(self) -> float:
        return inf

    def _compare(self, given: list[Any], similarity: bool) -> Comparison:
        def score(a: Any, b: Any) -> float:
            value = as_score(self.function(a, b))
            if self.gives_similarity:
                return value if similarity else 1 - value
            if not similarity:
                return value
            # Below 0 it goes on rising, where 1 / (1 + d) would have a pole.
            return 1 - value if value < 0 else 1 / (1 + value)

        left, columns = _listed(given[0], None)
        right = _listed(given[1], columns)[0] if len(given) > 1 else left
        if self.gives_similarity is not None:
            return Calls(score, left, right)
        if similarity:
            self._require_distances(left, right)
            return Calls(score, left, right)
        return Calls(score, left, right, partial(self._require_distances, left, right))

    def as_batch(self, items: Any, earlier: Any) -> Any:
        return _listed(items, None)[0] if (frame := as_frame(items)) is None else frame.to_native()

    def _require_distances(self, left: list[Any], right: list[Any]) -> None:
        """No distance puts items farther from themselves than from others."""
        sides = [left] if right is left else [left, right]
        items = [item for side in sides for item in islice(filter(_is_filled, side), _TRIED_ITEMS)]
        try:
            if not items or not as_score(self.function(items[0], items[0])) > 0:
                return
            scores = np.array([[as_score(self.function(a, b)) for b in items] for a in items])
        except Exception:
            return  # it need not take the pairs that nobody asked for
        own = scores.diagonal()[:, None]
        if not (scores > own).any() and (scores < own).any():
            raise ValueError(
                "the function scores equal items highest, so it gives similarities, and a bare "
                "function must give distances. Pass hf.Function(f, similarity=True), "
                "or similarity=False if these are distances"
            )


def _is_filled(item: Any) -> bool:
    return bool(item.strip()) if isinstance(item, str) else not is_missing(item)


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
