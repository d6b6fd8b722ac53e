"""The doors between CPython and compiled functions, on the stable ABI."""

import sys
from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from howfar.compiler import foreign
from howfar.compiler.codegen.lanes import INT32, INT64, Code, Value, lowers
from howfar.compiler.codegen.memory import array_over, field_of
from howfar.simd.primitives import Function

_POINTER, _VOID, _DOUBLE = ir.IntType(8).as_pointer(), ir.VoidType(), ir.DoubleType()
_NULL = _POINTER(None)
_SIZES = INT64.as_pointer()

_BYTE = ir.IntType(8)
_HEADER = [ir.ArrayType(_BYTE, object.__basicsize__ - 8), _POINTER]
# NumPy's ABI fixes an array's data, ndim, shape, strides, base, dtype and flags, and a dtype's
# scalar type, kind, character and byte order.
_ARRAY = ir.LiteralStructType([*_HEADER, _POINTER, INT32, _SIZES, _SIZES, *[_POINTER] * 2, INT32])
_DTYPE = ir.LiteralStructType([*_HEADER, _POINTER, _BYTE, _BYTE, _BYTE])
_TYPE, _DATA, _NDIM, _SHAPE, _ELEMENTS, _FLAGS = 1, 2, 3, 4, 7, 8
_SCALAR_TYPE, _BYTE_ORDER = 2, 5
_C_CONTIGUOUS = 1
_SWAPPED = ord(">" if sys.byteorder == "little" else "<")


class _Unpacker:
    """Emits the checks of an entry's arguments, and their conversion."""

    def __init__(self, code: Code) -> None:
        self._code, self._builder, self._checked = code, code.builder, 0
        self._refusal = code.builder.append_basic_block()
        with code.builder.goto_block(self._refusal):
            refusal = self._expected()
            code.call("Py_IncRef", _VOID, refusal)
            code.builder.ret(refusal)

    def _expected(self) -> Any:
        self._checked += 1
        return self._item(self._builder.function.args[0], self._checked - 1)

    def _item(self, members: Any, position: int) -> Any:
        return self._code.call("PyTuple_GetItem", _POINTER, members, INT64(position))

    def require(self, found: Any, relation: str, wanted: Any) -> None:
        onward = self._builder.append_basic_block()
        holds = self._builder.icmp_unsigned(relation, found, wanted)
        self._builder.cbranch(holds, onward, self._refusal)
        self._builder.position_at_end(onward)

    def unpacked(self, given: Any, wanted: Any) -> Any:
        code, builder = self._code, self._builder
        self.require(_field(builder, given, _ARRAY, _TYPE), "==", self._expected())
        if isinstance(wanted, types.BaseTuple):
            self.require(code.call("PyTuple_Size", INT64, given), "==", INT64(len(wanted)))
            members = [self.unpacked(self._item(given, n), each) for n, each in enumerate(wanted)]
            return code.context.make_tuple(builder, wanted, members)
        if isinstance(wanted, types.Array):
            return self._array(given, wanted)
        if isinstance(wanted, types.Float):
            return code.call("PyFloat_AsDouble", _DOUBLE, given)
        if wanted == types.uint64:
            return builder.ptrtoint(given, INT64)
        return code.call("PyLong_AsLongLong", INT64, given)

    def _array(self, given: Any, wanted: Any) -> Any:
        builder = self._builder
        arguments = given, self._expected(), INT32(wanted.ndim)
        self.require(builder.call(self._array_check(), arguments), "!=", ir.IntType(1)(0))
        data, sizes = (_field(builder, given, _ARRAY, n) for n in (_DATA, _SHAPE))
        shape = [builder.load(builder.gep(sizes, [INT64(axis)])) for axis in range(wanted.ndim)]
        return array_over(self._code, data, shape, wanted)

    def _array_check(self) -> Any:
        """Of an array, its scalar type and its axes. Inlining it would slow down compiling."""
        signature = ir.FunctionType(ir.IntType(1), [_POINTER, _POINTER, INT32])
        check = cgutils.get_or_insert_function(self._builder.module, signature, "array_fits")
        if check.blocks:
            return check
        check.attributes.add("noinline")
        builder, (given, scalar_type, axes) = ir.IRBuilder(check.append_basic_block()), check.args
        ndim, dtype, flags = (_field(builder, given, _ARRAY, n) for n in (_NDIM, _ELEMENTS, _FLAGS))
        conditions = (
            ("==", _field(builder, dtype, _DTYPE, _SCALAR_TYPE), scalar_type),
            ("!=", _field(builder, dtype, _DTYPE, _BYTE_ORDER), _BYTE(_SWAPPED)),
            ("==", ndim, axes),
            ("!=", builder.and_(flags, INT32(_C_CONTIGUOUS)), INT32(0)),
        )
        builder.ret(reduce(builder.and_, (builder.icmp_unsigned(*each) for each in conditions)))
        return check


def _field(builder: ir.IRBuilder, item: Any, layout: Any, field: int) -> Any:
    return builder.load(
        cgutils.gep_inbounds(builder, builder.bitcast(item, layout.as_pointer()), 0, field)
    )


def _unpacking_entry(compiled: Any, name: str, keep_gil: bool) -> ir.Module:
    """A METH_FASTCALL function that unpacks its arguments and runs `compiled`.

    Its `self` is a tuple: what it returns for arguments of other kinds, and then the types that it
    expects. An object that is neither an array nor a number is passed as its address.
    """
    signature = compiled.signature
    code = _start(compiled, name, _POINTER, [_POINTER, _POINTER.as_pointer(), INT64])
    builder, unpacker = code.builder, _Unpacker(code)
    _, given, count = builder.function.args
    unpacker.require(count, "==", INT64(len(signature.args)))
    arguments = [
        unpacker.unpacked(builder.load(builder.gep(given, [INT64(position)])), wanted)
        for position, wanted in enumerate(signature.args)
    ]
    with builder.if_then(cgutils.is_not_null(builder, code.call("PyErr_Occurred", _POINTER))):
        builder.ret(_NULL)
    thread = None if keep_gil else code.call("PyEval_SaveThread", _POINTER)
    status, result = _run(code, compiled, arguments)
    if thread is not None:
        code.call("PyEval_RestoreThread", _VOID, thread)
    _on_failure(code, status, lambda: builder.ret(_NULL))
    builder.ret(_boxed(code, Value(signature.return_type, result)))
    return builder.module


def _bare_entry(compiled: Any, name: str) -> ir.Module:
    """A C function of the same integers as `compiled`, which deals with CPython itself."""
    code = _start(compiled, name, INT64, [INT64] * len(compiled.signature.args))
    status, result = _run(code, compiled, code.builder.function.args)
    _on_failure(code, status, lambda: code.builder.ret(INT64(0)))
    code.builder.ret(result)
    return code.builder.module


ENTRIES: dict[str, Function] = {
    "release the GIL": partial(_unpacking_entry, keep_gil=False),
    "keep the GIL": partial(_unpacking_entry, keep_gil=True),
    "bare": _bare_entry,
}


def _start(compiled: Any, name: str, returns: Any, parameters: list[Any]) -> Code:
    context = compiled.target_context
    entry = ir.Function(context.create_module(name), ir.FunctionType(returns, parameters), name)
    return Code(context, ir.IRBuilder(entry.append_basic_block()), compiled.signature.return_type)


def _run(code: Code, compiled: Any, arguments: Any) -> Any:
    function = code.context.declare_function(code.builder.module, compiled.fndesc)
    return code.context.call_conv.call_function(
        code.builder, function, code.result, compiled.signature.args, arguments
    )


def _on_failure(code: Code, status: Any, leave: Function) -> None:
    """Either `check_in` raised, and its error stands, or this is Numba's bounds checking."""
    builder = code.builder
    with builder.if_then(status.is_error, likely=False):
        with builder.if_then(cgutils.is_null(builder, code.call("PyErr_Occurred", _POINTER))):
            code.call("PyErr_BadInternalCall", _VOID)
        leave()


def _boxed(code: Code, result: Value) -> Any:
    """A float or an int. A kernel that returns nothing gives 0."""
    if isinstance(result.type, types.Float):
        return code.call("PyFloat_FromDouble", _POINTER, code.convert(result, types.float64))
    number = INT64(0) if result.type == types.none else code.index(result)
    return code.call("PyLong_FromLongLong", _POINTER, number)


@lowers(
    foreign.call,
    lambda function, arguments: None if function == types.unicode_type else types.int64,
)
def _call(code: Code, function: Value, arguments: Value) -> Any:
    values = [
        value.ir if isinstance(value.type, types.Float) else code.index(value)
        for value in code.members(arguments)
    ]
    if isinstance(function.type, types.StringLiteral):
        return code.call(function.type.literal_value, INT64, *values)
    signature = ir.FunctionType(INT64, [value.type for value in values])
    return code.builder.call(code.builder.inttoptr(function.ir, signature.as_pointer()), values)


@lowers(foreign.array_at, lambda address, shape, dtype: types.Array(dtype.dtype, len(shape), "C"))
def _array_at(code: Code, address: Value, shape: Value, dtype: Value) -> Any:
    data = code.builder.inttoptr(code.index(address), _POINTER)
    return array_over(code, data, [code.index(size) for size in code.members(shape)], code.result)


@lowers(foreign.address_of, lambda array: types.int64)
def _address_of(code: Code, array: Value) -> Any:
    return code.builder.ptrtoint(field_of(code, array, "data"), INT64)


@lowers(foreign.unwind, lambda: types.none)
def _unwind(code: Code) -> None:
    with code.builder.if_then(cgutils.true_bit):
        code.context.call_conv.return_exc(code.builder)
