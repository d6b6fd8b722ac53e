"""The LLVM instructions behind the functions of `primitives.py` that stay in registers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from howfar.compiler.codegen.lanes import (
    INT32,
    INT64,
    Code,
    LanesType,
    Value,
    common,
    element,
    given,
    is_group,
    lowers,
    memberwise,
    shaped_like,
)
from howfar.simd import primitives


@lowers(primitives.zeros, lambda dtype, count: given(count, lambda n: LanesType(dtype.dtype, n)))
def _zeros(code: Code, dtype: Value, count: Value) -> Any:
    return code.context.get_constant_null(code.result)


@lowers(
    primitives.several,
    lambda value, count: given(count, lambda n: value if n == 1 else types.UniTuple(value, n)),
)
def _several(code: Code, value: Value, count: Value) -> Any:
    return code.tuple([value.ir] * len(code.result)) if is_group(code.result) else value.ir


@lowers(primitives.splat, lambda number, like: like)
def _splat(code: Code, number: Value, like: Value) -> Any:
    return code.convert(number, like.type)


def _chosen(condition: Any, yes: Any, no: Any) -> Any:
    if is_group(yes):
        return yes
    result = common(yes, no)
    if isinstance(condition, LanesType) and not isinstance(result, LanesType):
        return LanesType(result, condition.count)
    return result


@lowers(primitives.where, _chosen)
def _where(code: Code, condition: Value, yes: Value, no: Value) -> Any:
    def select(x: Value, y: Value) -> Any:
        if not is_group(x.type):
            return code.builder.select(condition.ir, x.ir, y.ir)
        members = map(select, code.members(x), code.members(y), strict=True)
        return code.context.make_tuple(code.builder, x.type, list(members))

    if is_group(yes.type):
        return select(yes, no)
    choices = code.convert(yes, code.result), code.convert(no, code.result)
    return code.builder.select(condition.ir, *choices)


@lowers(primitives.add, lambda total, term: total)
def _add(code: Code, total: Value, term: Value) -> Any:
    def add(total: Value, term: Value) -> Any:
        if isinstance(term.type, types.BaseNamedTuple):
            return _fma(code, *code.members(term), total)
        return code.builder.fadd(total.ir, code.convert(term, total.type))

    return memberwise(code, add, total, term)


@lowers(
    primitives.sum_lanes,
    lambda value: types.UniTuple(value[0].dtype, len(value)) if is_group(value) else value.dtype,
)
def _sum_lanes(code: Code, value: Value) -> Any:
    def add(x: Any, y: Any) -> Any:
        is_integer = isinstance(x.type.element, ir.IntType)
        return code.builder.add(x, y) if is_integer else code.builder.fadd(x, y)

    return memberwise(code, lambda lanes: _by_halves(code, lanes.ir, add), value)


def _by_halves(code: Code, total: Any, combine: Any) -> Any:
    while half := total.type.count // 2:
        total = combine(*(code.shuffle(total, total, range(n, n + half)) for n in (0, half)))
    return code.builder.extract_element(total, INT32(0))


@lowers(primitives.highest_lane, lambda value: value.dtype)
def _highest_lane(code: Code, value: Value) -> Any:
    builder = code.builder
    return _by_halves(
        code, value.ir, lambda x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y)
    )


@lowers(primitives.max_lanes, lambda value: value.dtype)
def _max_lanes(code: Code, value: Value) -> Any:
    bits = _FloatBits(code, value)
    highest = code.intrinsic("vector.reduce.umax", bits.of(value.ir), returns=bits.integers.element)
    return code.builder.bitcast(highest, value.ir.type.element)


@lowers(primitives.any_lane, lambda condition: types.boolean)
def _any_lane(code: Code, condition: Value) -> Any:
    return code.intrinsic("vector.reduce.or", condition.ir, returns=ir.IntType(1))


@lowers(primitives.lane_bits, lambda condition: types.int64)
def _lane_bits(code: Code, condition: Value) -> Any:
    bits = code.builder.bitcast(condition.ir, ir.IntType(condition.type.count))
    return code.builder.zext(bits, INT64)


@lowers(primitives.trailing_zeros, lambda bits: types.int64)
def _trailing_zeros(code: Code, bits: Value) -> Any:
    return code.intrinsic("cttz", code.index(bits), ir.IntType(1)(0))


@lowers(primitives.bit_length, lambda number: types.int64)
def _bit_length(code: Code, number: Value) -> Any:
    return code.builder.sub(INT64(64), code.intrinsic("ctlz", code.index(number), ir.IntType(1)(0)))


@lowers(primitives.fma, lambda x, y, z: common(x, y, z))
def _fma(code: Code, *operands: Value) -> Any:
    result = common(*(operand.type for operand in operands))
    return code.intrinsic("fmuladd", *(code.convert(operand, result) for operand in operands))


@lowers(primitives.sqrt, lambda x: x)
def _sqrt(code: Code, x: Value) -> Any:
    return code.intrinsic("sqrt", x.ir)


@lowers(primitives.polynomial, lambda x, coefficients: x)
def _polynomial(code: Code, x: Value, coefficients: Value) -> Any:
    result, *lower = reversed(code.members(coefficients))
    for coefficient in lower:
        result = Value(x.type, _fma(code, result, x, coefficient))
    return result.ir


@lowers(
    primitives.by_precision,
    lambda like, single, double: single if element(like) == types.float32 else double,
)
def _by_precision(code: Code, like: Value, single: Value, double: Value) -> Any:
    return single.ir if element(like.type) == types.float32 else double.ir


class _FloatBits:
    """Floats seen as integers. Many processors cannot convert 64-bit lanes, but all can shift."""

    def __init__(self, code: Code, like: Value) -> None:
        self.code, self.like = code, like
        self.info = np.finfo(str(element(like.type)))
        self.integers = shaped_like(like.ir.type, ir.IntType(self.info.bits))
        self.shift = self.integers(self.info.nmant)
        # Between this number and its double, the lowest bits of a float count whole numbers.
        self.counter = 2.0**self.info.nmant
        self.bias = self.info.maxexp - 1

    def constant(self, number: float) -> Any:
        return self.code.convert(Value(types.float64, ir.DoubleType()(number)), self.like.type)

    def of(self, floats: Any) -> Any:
        return self.code.builder.bitcast(floats, self.integers)

    def as_floats(self, bits: Any) -> Any:
        return self.code.builder.bitcast(bits, self.like.ir.type)


@lowers(primitives.split_exponent, lambda x: types.UniTuple(x, 2))
def _split_exponent(code: Code, x: Value) -> Any:
    builder, bits = code.builder, _FloatBits(code, x)
    one, lowest = bits.of(bits.constant(1.0)), bits.of(bits.constant(0.5**0.5))
    biased = builder.lshr(builder.add(bits.of(x.ir), builder.sub(one, lowest)), bits.shift)
    mantissa = builder.add(builder.sub(bits.of(x.ir), builder.shl(biased, bits.shift)), one)
    counted = bits.as_floats(builder.or_(biased, bits.of(bits.constant(bits.counter))))
    exponent = builder.fsub(counted, bits.constant(bits.counter + bits.bias))
    return code.tuple([bits.as_floats(mantissa), exponent])


@lowers(primitives.power_of_two, lambda exponent: exponent)
def _power_of_two(code: Code, exponent: Value) -> Any:
    bits = _FloatBits(code, exponent)
    counted = code.builder.fadd(exponent.ir, bits.constant(bits.counter + bits.bias))
    return bits.as_floats(code.builder.shl(bits.of(counted), bits.shift))


@lowers(primitives.assume, lambda condition: types.none)
def _assume(code: Code, condition: Value) -> None:
    code.builder.assume(condition.ir)


def _by_size(symbol: str, code: Code, x: Value, y: Value) -> Any:
    builder, bits = code.builder, _FloatBits(code, x)
    if bits.info.bits == 64:
        return builder.select(builder.fcmp_ordered(symbol, x.ir, y.ir), x.ir, y.ir)
    # Such floats rank as their bits do, and integer instructions leave the adders free.
    first, second = bits.of(x.ir), bits.of(y.ir)
    return bits.as_floats(code.intrinsic("smin" if symbol == "<" else "smax", first, second))


lowers(primitives.lesser_size, lambda x, y: x)(partial(_by_size, "<"))
lowers(primitives.greater_size, lambda x, y: x)(partial(_by_size, ">"))


@lowers(primitives.convert, lambda value, dtype: LanesType(dtype.dtype, value.count))
def _convert(code: Code, value: Value, dtype: Value) -> Any:
    return code.convert(value, code.result)


@lowers(primitives.lane_count, lambda like: types.int64)
def _lane_count(code: Code, like: Value) -> Any:
    return INT64(like.type.count)


@lowers(primitives.lane_numbers, lambda like: like)
def _lane_numbers(code: Code, like: Value) -> Any:
    return like.ir.type([like.ir.type.element(n) for n in range(like.type.count)])


@lowers(primitives.slide, lambda value, incoming: value)
def _slide(code: Code, value: Value, incoming: Value) -> Any:
    def slide(lanes: Value, last: Value) -> Any:
        count, by = lanes.type.count, last.type.count
        filled = code.shuffle(last.ir, last.ir, [n % by for n in range(count)])
        return code.shuffle(lanes.ir, filled, range(by, count + by))

    return memberwise(code, slide, value, incoming)


def _with_lanes(value: Any, count: Callable[[int], int]) -> Any:
    if is_group(value):
        return types.UniTuple(_with_lanes(value[0], count), len(value))
    return LanesType(value.dtype, count(value.count))


@lowers(primitives.lane_zero, lambda value: _with_lanes(value, lambda count: 1))
def _lane_zero(code: Code, value: Value) -> Any:
    return memberwise(code, lambda lanes: code.shuffle(lanes.ir, lanes.ir, [0]), value)


@lowers(primitives.low_lanes, lambda value, like: _with_lanes(value, lambda _: like.count))
def _low_lanes(code: Code, value: Value, like: Value) -> Any:
    first = range(like.type.count)
    return memberwise(code, lambda lanes: code.shuffle(lanes.ir, lanes.ir, first), value)


@lowers(primitives.rarely, lambda condition: types.boolean)
def _rarely(code: Code, condition: Value) -> Any:
    return code.intrinsic("expect", condition.ir, ir.IntType(1)(0))


@lowers(
    primitives.half_of,
    lambda value, which: given(which, lambda _: _with_lanes(value, lambda count: count // 2)),
)
def _half_of(code: Code, value: Value, which: Value) -> Any:
    def half(lanes: Value) -> Any:
        count, n = lanes.type.count // 2, which.type.literal_value
        return code.shuffle(lanes.ir, lanes.ir, range(n * count, (n + 1) * count))

    return memberwise(code, half, value)


@lowers(primitives.first_lane, lambda value: value.dtype)
def _first_lane(code: Code, value: Value) -> Any:
    return code.builder.extract_element(value.ir, INT32(0))


@lowers(primitives.popcount, lambda bits: bits)
def _popcount(code: Code, bits: Value) -> Any:
    return code.intrinsic("ctpop", bits.ir)


@lowers(primitives.top_bit, lambda bits: bits)
def _top_bit(code: Code, bits: Value) -> Any:
    return code.builder.lshr(bits.ir, bits.ir.type(bits.type.dtype.bitwidth - 1))


@lowers(primitives.low_bits, lambda count: count)
def _low_bits(code: Code, count: Value) -> Any:
    builder, constant = code.builder, count.ir.type
    some = builder.not_(builder.shl(constant(-1), code.intrinsic("smax", count.ir, constant(0))))
    fits = builder.icmp_signed("<", count.ir, constant(count.type.dtype.bitwidth))
    return builder.select(fits, some, constant(-1))


@lowers(primitives.previous_float, lambda x: x)
def _previous_float(code: Code, x: Value) -> Any:
    builder, bits = code.builder, _FloatBits(code, x)
    positive = builder.fcmp_ordered(">", x.ir, bits.constant(0.0))
    # The bits count a float's size. Zero goes on as minus zero.
    negative = bits.of(builder.fneg(code.intrinsic("fabs", x.ir)))
    smaller = builder.sub(bits.of(x.ir), bits.integers(1))
    larger = builder.add(negative, bits.integers(1))
    return bits.as_floats(builder.select(positive, smaller, larger))
