"""Distances on a sphere."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from math import inf
from typing import Any

import numpy as np

from howfar.measures import parameters
from howfar.measures.vector import VectorMetric
from howfar.search.comparison import ErrorBound
from howfar.shapes.dense.fold import as_similarity
from howfar.shapes.dense.formula import DenseJob, Formula
from howfar.shapes.dense.plan import FLOATS, Plan
from howfar.shapes.scorer import Context, similarity_at
from howfar.simd.elementary import angle, sine_of_degrees
from howfar.simd.primitives import Array, Function, Lanes, Product, get, sqrt, where

# The degrees are kept as two more columns, scaled down so far that no tree splits on them.
_NARROW = 2.0**-60
_WIDE = 2.0**500
_LATITUDE = "latitud|(?<![a-z])lat(?![a-z])|breite|[纬緯]度|위도|широт"
_LONGITUDE = "longitud|(?<![a-z])(lon|long|lng)(?![a-z])|länge|[经経經]度|경도|долгот"


class Haversine(VectorMetric, name="haversine"):
    """d = the great-circle distance between two (latitude, longitude) in degrees

    `radius` is the Earth's mean one, in kilometres, unless given. Columns with names such as `lon`
    and `latitude` may come in either order, but a plain array never does.

    >>> import howfar as hf
    >>> london, paris = (51.5, -0.1), (48.9, 2.4)
    >>> round(hf.Haversine().distance(london, paris))
    339
    """

    radius: float = 6371.0088

    def __post_init__(self) -> None:
        parameters.number("radius", self.radius, "above 0", lambda radius: 0 < radius < inf)

    def arranged(self, names: Sequence[Any]) -> list[Any] | None:
        if len(names) != 2:
            return None
        first, second = map(_northness, names)
        if first == second:
            return None
        return list(names if first > second else names[::-1])

    def transform(self, rows: np.ndarray) -> np.ndarray:
        """The point on the unit sphere, and then its degrees."""
        if rows.shape[1] != 2 or (np.abs(rows[:, 0], dtype=float) > 90).any():
            raise ValueError(
                "haversine needs two columns: a latitude from -90 to 90, then a longitude"
            )
        with np.errstate(invalid="ignore"):
            north, east = rows.T.astype(float)
            east = east - 360 * np.round(east / 360)
            across, turn = np.cos(np.radians(north)), np.radians(east)
            point = across * np.cos(turn), across * np.sin(turn), np.sin(np.radians(north))
        return np.stack([*point, north * _NARROW, east * _NARROW], axis=1)

    def formula(self, dimensions: int) -> Formula:
        return _GreatCircle(constants=np.array([2.0 * self.radius]), grows=True)


def _northness(name: Any) -> int:
    """1 for a name of a latitude, -1 for one of a longitude, and 0 for neither or both."""
    words = re.sub("(?<=[a-z])(?=[A-Z])", " ", str(name)).lower()
    return bool(re.search(_LATITUDE, words)) - bool(re.search(_LONGITUDE, words))


@dataclass(frozen=True, eq=False)
class _GreatCircle(Formula):
    """The scorer works on the degrees. Tiles and trees take the quicker chord where they can."""

    def pair(self, dimensions: int, similarity: bool) -> Function:
        return as_similarity(_from_degrees) if similarity else _from_degrees

    def floor(self, dimensions: int, similarity: bool) -> Function:
        return as_similarity(_at_least) if similarity else _at_least

    def cost(self, dimensions: int) -> float:
        return 45

    def plans(self, job: DenseJob) -> Iterator[Plan]:
        left, right = (np.ascontiguousarray(side[:, :3]) for side in (job.left, job.right))
        finish = _from_chord(job.similarity)
        error_bound = ErrorBound(relative=1e-10)
        yield Plan(
            left=left,
            right=right,
            dtype=FLOATS[1],
            term=_squared_gap,
            finish=finish,
            constants=self.constants,
            error_bound=error_bound,
        )


def _from_degrees(a: Array, b: Array, context: Context) -> float:
    a_north = get(a, 3) / _NARROW
    a_east = get(a, 4) / _NARROW
    b_north = get(b, 3) / _NARROW
    b_east = get(b, 4) / _NARROW
    turn = abs(a_east - b_east)
    turn = where(turn > 180, (180 - abs(a_east)) + (180 - abs(b_east)), turn)
    across = sine_of_degrees(90 - abs(a_north)) * sine_of_degrees(90 - abs(b_north))
    rise, sweep = sine_of_degrees((a_north - b_north) / 2), sine_of_degrees(turn / 2)
    # The same for the way to b's antipode, which keeps far pairs accurate.
    fall, rest = sine_of_degrees((a_north + b_north) / 2), sine_of_degrees(90 - turn / 2)
    rise, sweep = rise * _WIDE, sweep * _WIDE  # so that no square underflows
    near, far = rise * rise + across * sweep * sweep, fall * fall + across * rest * rest
    return context.constants[0] * angle(sqrt(near) / _WIDE, sqrt(far))


def _at_least(a: Array, b: Array, context: Context) -> float:
    x, y, z = get(a, 0) - get(b, 0), get(a, 1) - get(b, 1), get(a, 2) - get(b, 2)
    half = min(max(sqrt(x * x + y * y + z * z) / 2 - 2e-15, 0.0), 0.999999)
    return context.constants[0] * angle(half, sqrt(1 - half * half))


def _squared_gap(x: Lanes, y: Lanes, weight: Lanes, constants: Array) -> Product:
    return Product(x - y, x - y)


@cache
def _from_chord(similarity: bool) -> Function:
    def finish(squared: Lanes, row_note: Lanes, column_note: Lanes, constants: Array) -> Any:
        near = squared * 0.25
        distance = angle(sqrt(near), sqrt(1.0 - near)) * constants[0]
        sound = (near > 4e-10) & (near < 1 - 1e-8)
        return similarity_at(distance) if similarity else distance, sound

    return finish
