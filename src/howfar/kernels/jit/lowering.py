"""The LLVM instructions behind each function of `simd.py`."""

from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from howfar.kernels import simd
from howfar.kernels.jit.lanes import (
    INT32,
    INT64,
    Code,
    LanesType,
    Value,
    common,
    element,
    lowers,
    shaped_like,
)
from howfar.kernels.simd import Function


def _given(constant: Any, result: Function) -> Any:
    """`result(n)` for a literal n. None makes Numba ask again with literal types."""
    return result(constant.literal_value) if isinstance(constant, types.IntegerLiteral) else None


def _is_group(numba_type: Any) -> bool:
    return isinstance(numba_type, types.BaseAnonymousTuple)


def _memberwise(code: Code, emit: Function, *values: Value) -> Any:
    if not _is_group(values[0].type):
        return emit(*values)
    return code.tuple([emit(*row) for row in zip(*map(code.members, values), strict=True)])


@lowers(simd.zeros, lambda dtype, count: _given(count, lambda n: LanesType(dtype.dtype, n)))
def _zeros(code: Code, dtype: Value, count: Value) -> Any:
    return code.context.get_constant_null(code.result)


@lowers(
    simd.several,
    lambda value, count: _given(count, lambda n: value if n == 1 else types.UniTuple(value, n)),
)
def _several(code: Code, value: Value, count: Value) -> Any:
    return code.tuple([value.ir] * len(code.result)) if _is_group(code.result) else value.ir


@lowers(simd.splat, lambda number, like: like)
def _splat(code: Code, number: Value, like: Value) -> Any:
    return code.convert(number, like.type)


def _address(code: Code, array: Value, at: Any, count: Any) -> Any:
    """Where element `at` is. With bounds checking on, `count` elements must exist from there."""
    builder = code.builder
    fields = code.context.make_array(array.type)(code.context, builder, array.ir)
    if code.context.enable_boundscheck:
        before = builder.icmp_signed("<", at, INT64(0))
        after = builder.icmp_signed(">", builder.add(at, count), fields.nitems)
        with builder.if_then(builder.or_(before, after), likely=False):
            code.context.call_conv.return_user_exc(builder, IndexError, ("out of bounds",))
    return builder.gep(fields.data, [at])


def _read(code: Code, array: Value, at: Any, count: int) -> Value:
    lanes = LanesType(array.type.dtype, count)
    address = _address(code, array, at, INT64(count))
    pointer = code.builder.bitcast(address, code.context.get_value_type(lanes).as_pointer())
    return Value(lanes, code.builder.load(pointer, align=1))


def _write(code: Code, array: Value, at: Any, value: Value) -> None:
    vector = code.convert(value, LanesType(array.type.dtype, value.type.count))
    address = _address(code, array, at, INT64(value.type.count))
    code.builder.store(vector, code.builder.bitcast(address, vector.type.as_pointer()), align=1)


def _strided(code: Code, at: Value, stride: Value, count: int) -> list[Any]:
    start, step = code.index(at), code.index(stride)
    return [code.builder.add(start, code.builder.mul(step, INT64(n))) for n in range(count)]


def _unless_full(code: Code, count: Any, lanes: int, full: Function, masked: Function) -> Any:
    """`full()` if `count` covers all the lanes, and otherwise `masked(mask)`."""
    builder = code.builder
    with builder.if_else(builder.icmp_signed(">=", count, INT64(lanes))) as (then, otherwise):
        with then:
            whole = full(), builder.block
        with otherwise:
            limit = code.convert(Value(types.int64, count), LanesType(types.int32, lanes))
            part = (
                masked(builder.icmp_signed("<", limit.type(list(range(lanes))), limit)),
                builder.block,
            )
    result = builder.phi(whole[0].type)
    result.add_incoming(*whole)
    result.add_incoming(*part)
    return result


@lowers(simd.get, lambda array, at: array.dtype)
def _get(code: Code, array: Value, at: Value) -> Any:
    return code.builder.load(_address(code, array, code.index(at), INT64(1)))


@lowers(simd.put, lambda array, at, value: types.none)
def _put(code: Code, array: Value, at: Value, value: Value) -> None:
    address = _address(code, array, code.index(at), INT64(1))
    code.builder.store(code.convert(value, array.type.dtype), address)


@lowers(simd.load, lambda array, at, like: like)
def _load(code: Code, array: Value, at: Value, like: Value) -> Any:
    return code.convert(_read(code, array, code.index(at), like.type.count), like.type)


@lowers(simd.load_up_to, lambda array, at, count, like: like)
def _load_up_to(code: Code, array: Value, at: Value, count: Value, like: Value) -> Any:
    stored = LanesType(array.type.dtype, like.type.count)
    vector = code.context.get_value_type(stored)

    def masked(mask: Any) -> Any:
        address = _address(code, array, code.index(at), code.index(count))
        pointer = code.builder.bitcast(address, vector.as_pointer())
        name = f"llvm.masked.load.v{vector.count}{vector.element.intrinsic_name}.p0"
        loaded = code.call(name, vector, pointer, INT32(1), mask, vector(None))
        return code.convert(Value(stored, loaded), like.type)

    return _unless_full(
        code, code.index(count), stored.count, lambda: _load(code, array, at, like), masked
    )


@lowers(simd.store, lambda array, at, value: types.none)
def _store(code: Code, array: Value, at: Value, value: Value) -> None:
    _write(code, array, code.index(at), value)


@lowers(simd.gather, lambda array, at, stride, like: like)
def _gather(code: Code, array: Value, at: Value, stride: Value, like: Value) -> Any:
    result = like.ir
    for lane, position in enumerate(_strided(code, at, stride, like.type.count)):
        number = Value(array.type.dtype, _get(code, array, Value(types.int64, position)))
        result = code.builder.insert_element(
            result, code.convert(number, like.type.dtype), INT32(lane)
        )
    return result


@lowers(
    simd.transpose_square,
    lambda source, at, stride, target, to, target_stride, side: _given(side, lambda _: types.none),
)
def _transpose_square(
    code: Code,
    source: Value,
    at: Value,
    stride: Value,
    target: Value,
    to: Value,
    target_stride: Value,
    side: Value,
) -> None:
    size = side.type.literal_value
    rows = [_read(code, source, start, size).ir for start in _strided(code, at, stride, size)]
    # Swapping one bit of the row number with the same bit of the lane number, for each bit.
    for bit in (1 << n for n in range(size.bit_length() - 1)):
        low = [size + lane - bit if lane & bit else lane for lane in range(size)]
        high = [lane + bit for lane in low]
        rows = [
            code.shuffle(rows[n & ~bit], rows[n | bit], high if n & bit else low)
            for n in range(size)
        ]
    for start, row in zip(_strided(code, to, target_stride, size), rows, strict=True):
        _write(code, target, start, Value(LanesType(source.type.dtype, size), row))


def _chosen(condition: Any, yes: Any, no: Any) -> Any:
    result = common(yes, no)
    if isinstance(condition, LanesType) and not isinstance(result, LanesType):
        return LanesType(result, condition.count)
    return result


@lowers(simd.where, _chosen)
def _where(code: Code, condition: Value, yes: Value, no: Value) -> Any:
    choices = code.convert(yes, code.result), code.convert(no, code.result)
    return code.builder.select(condition.ir, *choices)


@lowers(simd.first_lanes, lambda count, first, rest: first)
def _first_lanes(code: Code, count: Value, first: Value, rest: Value) -> Any:
    def blend(mask: Any) -> Any:
        return _memberwise(code, lambda x, y: code.builder.select(mask, x.ir, y.ir), first, rest)

    lanes = first.type[0] if _is_group(first.type) else first.type
    return _unless_full(code, code.index(count), lanes.count, lambda: first.ir, blend)


@lowers(simd.add, lambda total, term: total)
def _add(code: Code, total: Value, term: Value) -> Any:
    def add(total: Value, term: Value) -> Any:
        if isinstance(term.type, types.BaseNamedTuple):
            return _fma(code, *code.members(term), total)
        return code.builder.fadd(total.ir, code.convert(term, total.type))

    return _memberwise(code, add, total, term)


@lowers(
    simd.sum_lanes,
    lambda value: types.UniTuple(value[0].dtype, len(value)) if _is_group(value) else value.dtype,
)
def _sum_lanes(code: Code, value: Value) -> Any:
    def by_halves(lanes: Value) -> Any:
        total = lanes.ir
        while half := total.type.count // 2:
            low, high = (code.shuffle(total, total, range(n, n + half)) for n in (0, half))
            total = code.builder.fadd(low, high)
        return code.builder.extract_element(total, INT32(0))

    return _memberwise(code, by_halves, value)


@lowers(simd.max_lanes, lambda value: value.dtype)
def _max_lanes(code: Code, value: Value) -> Any:
    return code.intrinsic("vector.reduce.fmaximum", value.ir, returns=value.ir.type.element)


@lowers(simd.any_lane, lambda condition: types.boolean)
def _any_lane(code: Code, condition: Value) -> Any:
    return code.intrinsic("vector.reduce.or", condition.ir, returns=ir.IntType(1))


@lowers(simd.lane_bits, lambda condition: types.int64)
def _lane_bits(code: Code, condition: Value) -> Any:
    bits = code.builder.bitcast(condition.ir, ir.IntType(condition.type.count))
    return code.builder.zext(bits, INT64)


@lowers(simd.trailing_zeros, lambda bits: types.int64)
def _trailing_zeros(code: Code, bits: Value) -> Any:
    return code.intrinsic("cttz", code.index(bits), ir.IntType(1)(0))


@lowers(simd.fma, lambda x, y, z: common(x, y, z))
def _fma(code: Code, *operands: Value) -> Any:
    result = common(*(operand.type for operand in operands))
    return code.intrinsic("fmuladd", *(code.convert(operand, result) for operand in operands))


@lowers(simd.sqrt, lambda x: x)
def _sqrt(code: Code, x: Value) -> Any:
    return code.intrinsic("sqrt", x.ir)


@lowers(simd.polynomial, lambda x, coefficients: x)
def _polynomial(code: Code, x: Value, coefficients: Value) -> Any:
    result, *lower = reversed(code.members(coefficients))
    for coefficient in lower:
        result = Value(x.type, _fma(code, result, x, coefficient))
    return result.ir


@lowers(
    simd.by_precision,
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


@lowers(simd.split_exponent, lambda x: types.UniTuple(x, 2))
def _split_exponent(code: Code, x: Value) -> Any:
    builder, bits = code.builder, _FloatBits(code, x)
    one, lowest = bits.of(bits.constant(1.0)), bits.of(bits.constant(0.5**0.5))
    biased = builder.lshr(builder.add(bits.of(x.ir), builder.sub(one, lowest)), bits.shift)
    mantissa = builder.add(builder.sub(bits.of(x.ir), builder.shl(biased, bits.shift)), one)
    counted = bits.as_floats(builder.or_(biased, bits.of(bits.constant(bits.counter))))
    exponent = builder.fsub(counted, bits.constant(bits.counter + bits.bias))
    return code.tuple([bits.as_floats(mantissa), exponent])


@lowers(simd.power_of_two, lambda exponent: exponent)
def _power_of_two(code: Code, exponent: Value) -> Any:
    bits = _FloatBits(code, exponent)
    counted = code.builder.fadd(exponent.ir, bits.constant(bits.counter + bits.bias))
    return bits.as_floats(code.builder.shl(bits.of(counted), bits.shift))


@lowers(simd.assume, lambda condition: types.none)
def _assume(code: Code, condition: Value) -> None:
    code.builder.assume(condition.ir)


def _by_size(symbol: str, code: Code, x: Value, y: Value) -> Any:
    builder, bits = code.builder, _FloatBits(code, x)
    if bits.info.bits == 64:
        return builder.select(builder.fcmp_ordered(symbol, x.ir, y.ir), x.ir, y.ir)
    # Such floats rank as their bits do, and integer instructions leave the adders free.
    first, second = bits.of(x.ir), bits.of(y.ir)
    return bits.as_floats(code.intrinsic("smin" if symbol == "<" else "smax", first, second))


lowers(simd.lesser_size, lambda x, y: x)(partial(_by_size, "<"))
lowers(simd.greater_size, lambda x, y: x)(partial(_by_size, ">"))
