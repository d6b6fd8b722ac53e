"""The LLVM instructions behind the loads and stores of `primitives.py`."""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from howfar.compiler.codegen.halves import as_read, widened
from howfar.compiler.codegen.lanes import (
    INT32,
    INT64,
    Code,
    LanesType,
    Value,
    given,
    is_group,
    lowers,
    unless_full,
)
from howfar.simd import primitives


def array_over(code: Code, data: Any, shape: list[Any], array_type: Any) -> Any:
    builder = code.builder
    strides = [INT64(array_type.dtype.bitwidth // 8)]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    model = code.context.data_model_manager[array_type]
    fields = {
        "data": builder.bitcast(data, code.context.get_data_type(array_type.dtype).as_pointer()),
        "nitems": reduce(builder.mul, shape),
        "itemsize": strides[-1],
        "shape": cgutils.pack_array(builder, shape),
        "strides": cgutils.pack_array(builder, strides),
    }
    array = model.get_value_type()(None)
    for name, value in fields.items():
        array = model.set(builder, array, value, name)
    return array


def field_of(code: Code, array: Value, name: str) -> Any:
    return code.context.data_model_manager[array.type].get(code.builder, array.ir, name)


@lowers(
    primitives.on_stack,
    lambda dtype, count: given(count, lambda _: types.Array(dtype.dtype, 1, "C")),
)
def _on_stack(code: Code, dtype: Value, count: Value) -> Any:
    size = count.type.literal_value
    with code.builder.goto_entry_block():
        data = code.builder.alloca(
            ir.ArrayType(code.context.get_data_type(code.result.dtype), size)
        )
    data.align = 64
    return array_over(code, data, [INT64(size)], code.result)


def address_in(code: Code, array: Value, at: Any, count: Any) -> Any:
    """Where element `at` is. With bounds checking on, `count` elements must exist from there."""
    builder = code.builder
    if code.context.enable_boundscheck:
        before = builder.icmp_signed("<", at, INT64(0))
        after = builder.icmp_signed(">", builder.add(at, count), field_of(code, array, "nitems"))
        with builder.if_then(builder.or_(before, after), likely=False):
            code.context.call_conv.return_user_exc(builder, IndexError, ("out of bounds",))
    return builder.gep(field_of(code, array, "data"), [at])


def _read(code: Code, array: Value, at: Any, count: int) -> Value:
    lanes = LanesType(array.type.dtype, count)
    address = address_in(code, array, at, INT64(count))
    pointer = code.builder.bitcast(address, code.context.get_value_type(lanes).as_pointer())
    return widened(code, array.type.dtype, code.builder.load(pointer, align=1))


def _write(code: Code, array: Value, at: Any, value: Value) -> None:
    vector = code.convert(value, LanesType(array.type.dtype, value.type.count))
    address = address_in(code, array, at, INT64(value.type.count))
    code.builder.store(vector, code.builder.bitcast(address, vector.type.as_pointer()), align=1)


def _strided(code: Code, at: Value, stride: Value, count: int) -> list[Any]:
    start, step = code.index(at), code.index(stride)
    return [code.builder.add(start, code.builder.mul(step, INT64(n))) for n in range(count)]


@lowers(primitives.get, lambda array, at: as_read(array.dtype))
def _get(code: Code, array: Value, at: Value) -> Any:
    bits = code.builder.load(address_in(code, array, code.index(at), INT64(1)))
    return widened(code, array.type.dtype, bits).ir


@lowers(primitives.put, lambda array, at, value: types.none)
def _put(code: Code, array: Value, at: Value, value: Value) -> None:
    address = address_in(code, array, code.index(at), INT64(1))
    code.builder.store(code.convert(value, array.type.dtype), address)


@lowers(primitives.load, lambda array, at, like: like)
def _load(code: Code, array: Value, at: Value, like: Value) -> Any:
    if is_group(like.type):
        return code.tuple([_load(code, array, *member) for member in _in_a_row(code, at, like)])
    return code.convert(_read(code, array, code.index(at), like.type.count), like.type)


def _in_a_row(code: Code, at: Value, group: Value) -> list[tuple[Value, Value]]:
    """Each member of a tuple of lanes, after its position."""
    size = Value(types.int64, INT64(group.type[0].count))
    positions = (Value(types.int64, n) for n in _strided(code, at, size, len(group.type)))
    return list(zip(positions, code.members(group), strict=True))


@lowers(
    primitives.load_joined,
    lambda array, at, words: given(words, lambda n: LanesType(types.Integer(f"int{64 * n}"), 1)),
)
def _load_joined(code: Code, array: Value, at: Value, words: Value) -> Any:
    address = address_in(code, array, code.index(at), code.index(words))
    wide = code.context.get_value_type(code.result)
    joined = code.builder.load(code.builder.bitcast(address, wide.element.as_pointer()), align=1)
    return code.builder.insert_element(wide(None), joined, INT32(0))


@lowers(primitives.prefetch, lambda address: types.none)
def _prefetch(code: Code, address: Value) -> None:
    pointer = code.builder.inttoptr(code.index(address), ir.IntType(8).as_pointer())
    to_read, keep, as_data = INT32(0), INT32(3), INT32(1)
    code.call("llvm.prefetch.p0", ir.VoidType(), pointer, to_read, keep, as_data)


@lowers(primitives.load_up_to, lambda array, at, count, like: like)
def _load_up_to(code: Code, array: Value, at: Value, count: Value, like: Value) -> Any:
    stored = LanesType(array.type.dtype, like.type.count)
    vector = code.context.get_value_type(stored)

    def masked(mask: Any) -> Any:
        address = address_in(code, array, code.index(at), code.index(count))
        pointer = code.builder.bitcast(address, vector.as_pointer())
        name = f"llvm.masked.load.v{vector.count}{vector.element.intrinsic_name}.p0"
        loaded = code.call(name, vector, pointer, INT32(1), mask, vector(None))
        return code.convert(widened(code, stored.dtype, loaded), like.type)

    return unless_full(
        code, code.index(count), stored.count, lambda: _load(code, array, at, like), masked
    )


@lowers(primitives.store, lambda array, at, value: types.none)
def _store(code: Code, array: Value, at: Value, value: Value) -> None:
    for position, lanes in _in_a_row(code, at, value) if is_group(value.type) else [(at, value)]:
        _write(code, array, code.index(position), lanes)


def _gathered(code: Code, array: Value, positions: list[Any], like: Value) -> Any:
    stored = LanesType(as_read(array.type.dtype), like.type.count)
    result = code.context.get_constant_null(stored)
    for lane, position in enumerate(positions):
        number = _get(code, array, Value(types.int64, position))
        result = code.builder.insert_element(result, number, INT32(lane))
    return code.convert(Value(stored, result), like.type)


@lowers(primitives.gather, lambda array, at, stride, like: like)
def _gather(code: Code, array: Value, at: Value, stride: Value, like: Value) -> Any:
    return _gathered(code, array, _strided(code, at, stride, like.type.count), like)


@lowers(primitives.gather_listed, lambda array, start, places, at, step, drift, like: like)
def _gather_listed(
    code: Code,
    array: Value,
    start: Value,
    places: Value,
    at: Value,
    step: Value,
    drift: Value,
    like: Value,
) -> Any:
    positions = []
    for lane, base in enumerate(_strided(code, start, drift, like.type.count)):
        entry = Value(types.int64, code.builder.add(code.index(at), INT64(lane)))
        place = code.index(Value(places.type.dtype, _get(code, places, entry)))
        positions.append(code.builder.add(base, code.builder.mul(place, code.index(step))))
    return _gathered(code, array, positions, like)


@lowers(primitives.gather_through, lambda table, keys, at, stride, like: like)
def _gather_through(
    code: Code, table: Value, keys: Value, at: Value, stride: Value, like: Value
) -> Any:
    places = (Value(types.int64, n) for n in _strided(code, at, stride, like.type.count))
    found = [code.index(Value(keys.type.dtype, _get(code, keys, place))) for place in places]
    return _gathered(code, table, found, like)


@lowers(primitives.load_runs, lambda array, at, starts, run, like: like)
def _load_runs(code: Code, array: Value, at: Value, starts: Value, run: Value, like: Value) -> Any:
    runs = []
    for n in range(like.type.count // run.type.count):
        start = Value(starts.type.dtype, _get(code, starts, Value(types.int64, INT64(n))))
        position = code.builder.add(code.index(at), code.index(start))
        runs.append(_load(code, array, Value(types.int64, position), run))
    return code.joined(runs)


@lowers(
    primitives.transpose_square,
    lambda source, at, stride, target, to, target_stride, side: given(side, lambda _: types.none),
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
        _write(code, target, start, Value(LanesType(as_read(source.type.dtype), size), row))
