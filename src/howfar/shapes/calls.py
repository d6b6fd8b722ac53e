"""Two collections under a Python function."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from howfar.items.equals import first_equal_objects
from howfar.search.comparison import Comparison


class Calls(Comparison):
    """Scores by calling Python, on the calling thread, since a function may not be thread-safe."""

    cost = 20_000.0
    compiled = False

    def __init__(
        self,
        function: Callable[[Any, Any], float],
        left: Sequence[Any],
        right: Sequence[Any],
        check: Callable[[], None] = lambda: None,
    ) -> None:
        self._function, self._left, self._right, self._check = function, left, right, check
        self.shape = len(left), len(right)

    def check_direction(self) -> None:
        self._check()

    def score(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        pairs = zip(rows.tolist(), columns.tolist(), strict=True)
        return np.array(
            [self._function(self._left[i], self._right[j]) for i, j in pairs], np.float64
        )

    def first_equals(self, labels: np.ndarray, side: int = 0) -> np.ndarray:
        return first_equal_objects((self._left, self._right)[side], labels)
