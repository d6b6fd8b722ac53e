"""Makes a function of lanes into one of a GPU thread's plain numbers."""

import math
from functools import cache
from types import CellType, FunctionType
from typing import Any

import numpy as np
from numba import config, cuda

from howfar.compiler.references import is_plain_function, references
from howfar.simd import elementary, primitives
from howfar.simd.expressions import OPERATIONS
from howfar.simd.primitives import Function

SIMULATED = bool(config.ENABLE_CUDASIM)
"""Whether Numba's simulator runs the kernels, as Python on NumPy's arrays."""

unsigned = np.uint64
"""An index of this type is spared the check for counting from the end."""

# In the simulator, `math` would raise where a GPU gives NaN or infinity.
_library: Any = np if SIMULATED else math
_log, _log1p, _exp, _expm1, _sqrt = (
    getattr(_library, name) for name in ("log", "log1p", "exp", "expm1", "sqrt")
)


def is_available() -> bool:
    return cuda.is_available()


def _put(array: Any, at: int, value: Any) -> None:
    array[at] = value


def _polynomial(x: Any, coefficients: Any) -> Any:
    total = coefficients[-1]
    for n in range(len(coefficients) - 2, -1, -1):
        total = total * x + coefficients[n]
    return total


@cache
def _scalar_forms(real: type) -> dict[Any, Function]:
    """Casting to `real` keeps Python's constants from widening float32."""
    single = real is np.float32
    forms: dict[Any, Function] = {
        primitives.Product: lambda x, y: x * y,
        primitives.add: lambda total, term: real(total + term),
        primitives.fma: lambda x, y, z: real(x) * real(y) + real(z),
        primitives.get: lambda array, at: array[at],
        primitives.put: _put,
        primitives.splat: lambda number, like: real(number),
        primitives.where: lambda condition, yes, no: real(yes) if condition else real(no),
        primitives.by_precision: (lambda like, a, b: a) if single else lambda like, a, b: b,
        primitives.greater_size: lambda x, y: max(x, real(y)),
        primitives.polynomial: _polynomial,
        primitives.sqrt: lambda x: _sqrt(x),
        primitives.top_bit: lambda bits: bits >> 63 & 1,
        primitives.popcount: (lambda bits: np.int64(bits).view(np.uint64).item().bit_count())
        if SIMULATED
        else lambda bits: cuda.popc(bits),
        elementary.log: lambda x: _log(x),
        elementary.log1p: lambda x: _log1p(x),
        elementary.exp: lambda x: _exp(x),
        elementary.one_minus_decay: lambda x: -_expm1(-x),
    }
    if not SIMULATED:
        from numba.cuda.libdevice import dmul_rn

        # The compiler would fuse a user's products, and `x*x - y*y` would not be 0 for equal items.
        forms[OPERATIONS["multiply"]] = lambda a, b: dmul_rn(a, b)
        forms[OPERATIONS["square"]] = lambda a: dmul_rn(a, a)
    return forms


@cache
def on_device(function: Any, real: type) -> Function:
    """A copy whose names lead to the device's forms of the functions that it calls."""
    forms = _scalar_forms(real)
    if function in forms:
        return _compiled(forms[function])

    def translated(value: Any) -> Any:
        return (
            on_device(value, real)
            if is_plain_function(value) or (callable(value) and value in forms)
            else value
        )

    code = function.__code__
    named = {name: translated(value) for name, value in references(function).items()}
    cells = tuple(CellType(named[name]) for name in code.co_freevars)
    return _compiled(FunctionType(code, function.__globals__ | named, None, None, cells))


def _compiled(function: Function) -> Function:
    return function if SIMULATED else cuda.jit(device=True)(function)
