"""What `engine=` stands for."""

import sys
from importlib import import_module
from typing import Any, Literal, TypeAlias

Engine: TypeAlias = Literal["cpu", "cuda"] | Any
"""One of those, or a `dask.distributed.Client`."""


def is_dask_collection(data: Any) -> bool:
    return "dask" in sys.modules and hasattr(type(data), "__dask_graph__")


def elsewhere(engine: Engine, operation: str, *inputs: Any) -> Any:
    """The other engine's function for the operation, or None for this machine's cores."""
    local = isinstance(engine, str) and engine == "cpu"
    if local and not ("dask" in sys.modules and any(map(is_dask_collection, inputs))):
        return None
    if isinstance(engine, str) and engine == "cuda":
        runner: Any = import_module("howfar.operations.gpu")
    elif local or hasattr(engine, "scheduler_info"):
        runner = import_module("howfar.operations.cluster.runner").Cluster(
            None if local else engine
        )
    else:
        raise ValueError(f'engine must be "cpu", "cuda" or a Dask client, not {engine!r:.60}')
    if not hasattr(runner, operation):
        raise ValueError(f'{operation} does not run on this engine. Use engine="cpu"')
    return getattr(runner, operation)
