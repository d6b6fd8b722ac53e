"""The device's arrays: CuPy's, or NumPy's in the simulator."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

_CUDA_OR_MANAGED = 2, 13  # DLPack's numbers for kinds of memory
_TILE_BYTES, _BLOCK_BYTES = 2**31, 2**30


@cache
def library() -> Any:
    try:
        from howfar.engines.cuda import device

        if device.SIMULATED:
            return np
        cupy = import_module("cupy")
    except ImportError as error:
        raise ImportError(
            f'engine="cuda" needs howfar\'s `cuda` extra: pip install ".[cuda]" ({error})'
        ) from None
    if not device.is_available():
        raise OSError('engine="cuda" found no NVIDIA GPU with a working driver. Use engine="cpu"')
    return cupy


def is_on_device(data: Any) -> bool:
    return hasattr(data, "__dlpack_device__") and data.__dlpack_device__()[0] in _CUDA_OR_MANAGED


def device_of(*inputs: Any) -> AbstractContextManager:
    """Selects the GPU that holds the inputs, or keeps the current one if they are on the host."""
    xp = library()
    numbers = {data.__dlpack_device__()[1] for data in inputs if is_on_device(data)}
    if len(numbers) > 1:
        raise ValueError(f"the two sides are on GPUs {sorted(numbers)}. Move them to one")
    return nullcontext() if xp is np else xp.cuda.Device(*numbers)


def _is_tensor(data: Any) -> bool:
    return type(data).__module__.partition(".")[0] == "torch"


def borrowed(data: Any) -> Any:
    """Another library's array, without a copy unless CuPy lacks its type."""
    if _is_tensor(data):
        data = data.detach().float() if str(data.dtype) == "torch.bfloat16" else data.detach()
    return library().from_dlpack(data)


def returned(array: Any, like: Any) -> Any:
    """In the library that the user's array came from."""
    return import_module("torch").from_dlpack(array) if _is_tensor(like) else array


def on_host(array: Any) -> np.ndarray:
    if isinstance(array, np.ndarray):
        return array
    return array.cpu().numpy() if _is_tensor(array) else array.get()


def block_shape(shape: tuple[int, int], row_bytes: int, column_bytes: int) -> tuple[int, int]:
    """As many rows and columns as keep a tile and its items within a share of the free memory."""
    xp, share = library(), 1.0
    if xp is not np:
        free = xp.cuda.Device().mem_info[0] + xp.get_default_memory_pool().free_bytes()
        share = min(free / (12 * _TILE_BYTES), 1.0)
    area, room = _TILE_BYTES * share / 8, _BLOCK_BYTES * share
    width = int(min(shape[1], max(area**0.5, area / shape[0]), room / column_bytes + 1))
    return int(min(shape[0], area / width + 1, room / row_bytes + 1)), width
