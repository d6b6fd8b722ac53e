"""What `engine=` stands for."""

import sys
from typing import Any, Literal

from howfar.engines.base import Engine, SearchRequest
from howfar.engines.cpu import CpuEngine
from howfar.items.frames import is_dask_collection
from howfar.operations.keyed import without_keys

type EngineLike = Literal["cpu", "cuda"] | Any
"""One of those, or a `dask.distributed.Client`."""

_CPU = CpuEngine()


def engine_for(engine: EngineLike, *inputs: Any) -> Engine:
    """The others are imported only when they are asked for."""
    local = isinstance(engine, str) and engine == "cpu"
    if local and not ("dask" in sys.modules and any(map(is_dask_collection, inputs))):
        return _CPU
    if isinstance(engine, str) and engine == "cuda":
        from howfar.engines.cuda.engine import CudaEngine

        return CudaEngine()
    if local or hasattr(engine, "scheduler_info"):
        from howfar.engines.dask.engine import DaskEngine

        return DaskEngine(None if local else engine)
    raise ValueError(f'engine must be "cpu", "cuda" or a Dask client, not {engine!r:.60}')


def handed_to(engine: EngineLike, request: SearchRequest) -> tuple[Engine, SearchRequest]:
    """The engine, and the request as it takes it."""
    left, right, metric, query, by, run = request
    chosen = engine_for(engine, left, right)
    if chosen is _CPU and by is None:
        return chosen, request
    left, right, by = without_keys(metric, chosen.held(left), chosen.held(right), by)
    return chosen, SearchRequest(left, right, metric, query, by, run)
