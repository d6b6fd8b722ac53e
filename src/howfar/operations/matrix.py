"""All pairs."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from howfar.measures.catalogue import MetricLike, resolve
from howfar.operations.engine import EngineLike, engine_for
from howfar.runtime.progress import Progress
from howfar.runtime.threads import Run


def pairwise(
    left: Any,
    right: Any | None = None,
    metric: MetricLike = "euclidean",
    *,
    similarity: bool = False,
    condensed: bool = False,
    dtype: DTypeLike | None = None,
    out: np.ndarray | None = None,
    workers: int | None = None,
    progress: Progress = None,
    engine: EngineLike = "cpu",
) -> np.ndarray:
    """The matrix of `left` against `right`, or against itself.

    It holds distances, unless `similarity=True`. `condensed=True` gives the upper triangle as one
    row, like SciPy's `pdist`. The result is float32 for float32 or float16 vectors and float64
    otherwise, unless `dtype` or `out` says which. `out` is an array to fill, and may be a
    memory-mapped file.

    >>> import howfar as hf
    >>> hf.pairwise([[0, 0], [3, 4]])
    array([[0., 5.],
           [5., 0.]])
    """
    run, chosen = Run(workers, progress), resolve(metric)
    if condensed and right is not None:
        raise ValueError("condensed=True is for one collection against itself")
    if condensed and not chosen.symmetric:
        raise ValueError(f"condensed=True needs a symmetric metric, which {chosen!r} is not")
    return engine_for(engine, left, right).pairwise(
        left, right, chosen, similarity, condensed, dtype, out, run
    )
