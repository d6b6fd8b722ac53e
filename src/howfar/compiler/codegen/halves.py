"""Arrays of float16 and bfloat16, which Numba lacks. Their numbers are widened as they are read."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from howfar.compiler.codegen.lanes import INT32, Code, LanesType, Value, shaped_like
from howfar.simd.cpu import cpu

_SIGN, _SIZE, _INFINITE = 0x8000, 0x7FFF, 0x7C00
_SHIFT, _REBIAS = 13, 2.0**112


class HalfType(types.Type):
    bitwidth = 16


@register_model(HalfType)
class _HalfModel(models.PrimitiveModel):
    def __init__(self, manager: Any, half: HalfType) -> None:
        super().__init__(manager, half, ir.IntType(16))


HALVES = {name: HalfType(f"stored_{name}") for name in ("float16", "bfloat16")}


def as_read(stored: Any) -> Any:
    """The type of the numbers that an array of this type gives."""
    return types.float32 if isinstance(stored, HalfType) else stored


def widened(code: Code, stored: Any, bits: Any) -> Value:
    """A number or lanes, fresh from an array of the `stored` type."""
    kind = as_read(stored)
    kind = LanesType(kind, bits.type.count) if isinstance(bits.type, ir.VectorType) else kind
    if not isinstance(stored, HalfType):
        return Value(kind, bits)
    builder = code.builder
    floats, words = shaped_like(bits.type, ir.FloatType()), shaped_like(bits.type, INT32)
    if stored is HALVES["bfloat16"]:
        return Value(
            kind, builder.bitcast(builder.shl(builder.zext(bits, words), words(16)), floats)
        )
    if cpu().has("neon") or (cpu().has("f16c") and cpu().register_bytes > 16):
        halves = builder.bitcast(bits, shaped_like(bits.type, ir.HalfType()))
        return Value(kind, builder.fpext(halves, floats))
    return Value(kind, _by_shifts(builder, builder.zext(bits, words), floats))


def _by_shifts(builder: ir.IRBuilder, bits: Any, floats: Any) -> Any:
    """Without the instruction, LLVM would call a function that may not be there."""
    words, size = bits.type, builder.and_(bits, bits.type(_SIZE))
    moved = builder.bitcast(builder.shl(size, words(_SHIFT)), floats)
    value = builder.bitcast(builder.fmul(moved, floats(_REBIAS)), words)
    is_special = builder.icmp_unsigned(">=", size, words(_INFINITE))
    value = builder.or_(value, builder.select(is_special, words(0x7F800000), words(0)))
    sign = builder.shl(builder.and_(bits, words(_SIGN)), words(16))
    return builder.bitcast(builder.or_(value, sign), floats)
