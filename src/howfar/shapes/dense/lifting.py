"""Makes the highest products the shortest distances, so that sketches can find them.

A query q is scaled to a length L. An item x gets one more coordinate, which brings it to a length M
and is 0 in all queries. If they are then d apart, q·x = ‖q‖(L² + M² − d²) / 2L.

That coordinate adds only its square to d², so it goes into the item's note.
"""

from typing import NamedTuple

import numpy as np

from howfar.shapes.dense.sketch_loops import UNKNOWN

_ROUNDING = 1e-9
_HIGHEST_LIFT = 2**29  # no sum of notes then wraps. A lower one only loosens the bound


def squared_lengths(rows: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return np.einsum("ij,ij->i", rows, rows, dtype=np.float64)


def _are_usable(squares: np.ndarray) -> np.ndarray:
    return (squares > 1e-100) & (squares < 1e100)


class Lift(NamedTuple):
    query_length: float
    item_length: float

    @classmethod
    def of(cls, squares: np.ndarray) -> Lift | None:
        """From the items' squared lengths. A few long ones should not cost the rest precision."""
        usual = squares[_are_usable(squares)]
        if not len(usual):
            return None
        middle, high = np.quantile(usual, [0.5, 0.999])
        return cls(float(middle**0.5), float(min(usual.max() * 1.001, 1.5 * high) ** 0.5))

    def queries(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Scaled, or NaN where that fails, and for each its ‖q‖ / 2L and L² + M²."""
        squares = squared_lengths(rows)
        lengths = np.sqrt(np.where(_are_usable(squares), squares, np.nan))
        constants = np.empty((len(rows), 2))
        constants[:, 0] = lengths / (2 * self.query_length)
        constants[:, 1] = (self.query_length**2 + self.item_length**2) * (1 + _ROUNDING)
        with np.errstate(invalid="ignore"):  # a signalling NaN
            return rows * (self.query_length / lengths)[:, None], constants

    def squared_heights(self, squares: np.ndarray) -> np.ndarray:
        """The new coordinate's square, or a little less."""
        return self.item_length**2 * (1 - _ROUNDING) - squares

    def raise_notes(self, notes: np.ndarray, squares: np.ndarray, unit: float) -> None:
        """Of sketches whose 1 has the length `unit`. No bound rules out an item longer than M."""
        own = notes[: len(squares)]
        heights = self.squared_heights(squares)
        known = (heights >= 0) & (own != UNKNOWN)
        own[known] += np.minimum(heights[known] / (2 * unit**2), _HIGHEST_LIFT).astype(np.int32)
        own[~known] = UNKNOWN
