"""The LLVM instructions behind the primitives that find several small integers in each lane."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types

from howfar.compiler.codegen.lanes import INT32, INT64, Code, LanesType, Value, lowers, shaped_like
from howfar.simd import primitives
from howfar.simd.cpu import cpu

# By feature: the instruction, and the bytes that it takes at once.
_BYTE_DOTS = {
    "avx512vnni": ("x86.avx512.vpdpbusd.512", 64),
    "avxvnni": ("x86.avx512.vpdpbusd.256", 32),
    "dotprod": ("aarch64.neon.sdot.v4i32.v16i8", 16),
}
_BYTE_DISTANCES = {
    "avx512bw": ("x86.avx512.psad.bw.512", 64),
    "avx2": ("x86.avx2.psad.bw", 32),
    "sse2": ("x86.sse2.psad.bw", 16),
}


def _pieces(code: Code, lanes: Any, bits: int) -> Any:
    count = lanes.type.count * lanes.type.element.width // bits
    return code.builder.bitcast(lanes, ir.VectorType(ir.IntType(bits), count))


def _by_registers(code: Code, emit: Callable[..., Any], size: int, *operands: Value) -> Any:
    """Applies an instruction of `size` bytes to lanes that fill a power of two of its registers."""
    lanes = operands[0].ir.type
    step = size * 8 // lanes.element.width
    parts = [
        emit(*(code.shuffle(each.ir, each.ir, range(at, at + step)) for each in operands))
        for at in range(0, lanes.count, step)
    ]
    return code.joined(parts)


def _neighbours_added(code: Code, lanes: Any) -> Any:
    halves = (code.shuffle(lanes, lanes, range(n, lanes.type.count, 2)) for n in (0, 1))
    return code.builder.add(*halves)


@lowers(
    primitives.paired_products,
    lambda x, y: LanesType(types.int32, x.count * x.dtype.bitwidth // 32),
)
def _paired_products(code: Code, x: Value, y: Value) -> Any:
    # LLVM knows this pattern as one instruction of most processors.
    wide = ir.VectorType(INT32, 2 * code.result.count)
    sides = (code.builder.sext(_pieces(code, side.ir, 16), wide) for side in (x, y))
    return _neighbours_added(code, code.builder.mul(*sides))


@lowers(primitives.byte_products, lambda x, y: x)
def _byte_products(code: Code, x: Value, y: Value) -> Any:
    # With the saturation, LLVM knows this pattern as one instruction of x86.
    builder, count = code.builder, 4 * x.type.count
    wide, sides = ir.VectorType(INT32, count // 2), (_pieces(code, x.ir, 8), _pieces(code, y.ir, 8))

    def product(n: int) -> Any:
        a, b = (code.shuffle(side, side, range(n, count, 2)) for side in sides)
        return builder.mul(builder.sext(a, wide), builder.zext(b, wide))

    total = code.intrinsic("smax", builder.add(product(0), product(1)), wide(-(2**15)))
    total = code.intrinsic("smin", total, wide(2**15 - 1))
    return builder.bitcast(builder.trunc(total, shaped_like(wide, ir.IntType(16))), x.ir.type)


@lowers(primitives.add_halves, lambda x, y: x)
def _add_halves(code: Code, x: Value, y: Value) -> Any:
    total = code.builder.add(_pieces(code, x.ir, 16), _pieces(code, y.ir, 16))
    return code.builder.bitcast(total, x.ir.type)


@lowers(primitives.add_byte_dots, lambda total, x, y: total)
def _add_byte_dots(code: Code, total: Value, x: Value, y: Value) -> Any:
    name, size = _BYTE_DOTS[cpu().byte_dot]

    def add(total: Any, x: Any, y: Any) -> Any:
        if cpu().byte_dot == "dotprod":
            x, y = _pieces(code, x, 8), _pieces(code, y, 8)
        return code.call(f"llvm.{name}", total.type, total, y, x)

    return _by_registers(code, add, size, total, x, y)


@lowers(primitives.byte_distances, lambda x, y: x)
def _byte_distances(code: Code, x: Value, y: Value) -> Any:
    for feature, (name, size) in _BYTE_DISTANCES.items():
        if cpu().has(feature) and size <= cpu().register_bytes:

            def measure(*sides: Any, name: str = name) -> Any:
                as_bytes = (_pieces(code, side, 8) for side in sides)
                return code.call(f"llvm.{name}", sides[0].type, *as_bytes)

            return _by_registers(code, measure, size, x, y)
    a, b = _pieces(code, x.ir, 8), _pieces(code, y.ir, 8)
    sums = code.builder.sub(code.intrinsic("umax", a, b), code.intrinsic("umin", a, b))
    for wider in (ir.IntType(16), INT32, INT64):
        sums = _neighbours_added(code, code.builder.zext(sums, shaped_like(sums.type, wider)))
    return sums
