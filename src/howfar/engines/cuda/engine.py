"""The engine of a GPU."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from howfar.engines.base import Engine, SearchRequest, Shape
from howfar.engines.cuda.arrays import device_of
from howfar.engines.matrices import matrix_for
from howfar.measures.base import Metric
from howfar.runtime.threads import Run
from howfar.search.found import Ranked, ScoredPairs

if TYPE_CHECKING:
    from howfar.engines.cuda.job import OnDevice


class CudaEngine(Engine):
    def pairwise(
        self,
        left: Any,
        right: Any,
        metric: Metric,
        similarity: bool,
        condensed: bool,
        dtype: Any,
        out: Any,
        run: Run,
    ) -> Any:
        if condensed:
            raise ValueError('engine="cuda" writes the square matrix. Leave out condensed=True')
        with _job(metric, left, right, similarity, run) as job:
            shape, single = job.comparison.shape, job.comparison.single
            kept = job.keeps_results and out is None
            if kept:
                out = job.xp.empty(shape, matrix_for((0,), single, dtype).dtype)
            else:
                out = matrix_for(shape, single, dtype, out, left, right)
            job.fill(out, mirrored=right is None and metric.symmetric)
            return job.result(out) if kept else out

    def nearest(self, request: SearchRequest) -> tuple[Ranked, Shape]:
        left, right, metric, query, by, run = request
        with _job(metric, left, right, query.similarity, run, by) as job:
            return job.nearest(query), job.comparison.shape

    def within(self, request: SearchRequest) -> tuple[ScoredPairs, Shape]:
        left, right, metric, query, by, run = request
        with _job(metric, left, right, query.similarity, run, by) as job:
            return job.within(query), job.comparison.shape


@contextmanager
def _job(
    metric: Metric, left: Any, right: Any, similarity: bool, run: Run, by: Any = None
) -> Iterator[OnDevice]:
    if by is not None:
        raise ValueError(
            'by= is not for engine="cuda", since its blocks are small. Use engine="cpu"'
        )
    with device_of(left, right):
        from howfar.engines.cuda.job import OnDevice  # only now is it known that there is a GPU

        yield OnDevice(metric, left, right, similarity, run.progress)
