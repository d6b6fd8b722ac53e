"""The door from CPython into a compiled function, on the stable ABI."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np.arrayobj import populate_array

from howfar.kernels.jit.lanes import INT32, INT64, Code, Value

_POINTER, _VOID, _DOUBLE = ir.IntType(8).as_pointer(), ir.VoidType(), ir.DoubleType()
_NULL = _POINTER(None)
_SIZES = INT64.as_pointer()

# Py_buffer: buf, obj, len, itemsize, readonly, ndim, format, shape, strides, suboffsets, internal.
_BUFFER = ir.LiteralStructType(
    [_POINTER, _POINTER, INT64, INT64, INT32, INT32, _POINTER, _SIZES, _SIZES, _SIZES, _POINTER]
)
_DATA, _SHAPE = 0, 7
_C_CONTIGUOUS = 0x38


def build_entry(compiled: Any, name: str) -> ir.Module:
    """A METH_FASTCALL function that unpacks its arguments and runs `compiled` without the GIL.

    The caller vouches for the arguments' number and types; their layout is checked here.
    """
    context, signature = compiled.target_context, compiled.signature
    module = context.create_module(name)
    entry = ir.Function(
        module, ir.FunctionType(_POINTER, [_POINTER, _POINTER.as_pointer(), INT64]), name
    )
    builder = ir.IRBuilder(entry.append_basic_block())
    code = Code(context, builder, signature.return_type)
    held: list[Any] = []

    def leave(result: Any) -> None:
        for buffer in held:
            code.call("PyBuffer_Release", _VOID, buffer)
        builder.ret(result)

    arguments = []
    for position, wanted in enumerate(signature.args):
        given = builder.load(builder.gep(entry.args[1], [INT64(position)]))
        if isinstance(wanted, types.Array):
            buffer = cgutils.alloca_once(builder, _BUFFER)
            status = code.call("PyObject_GetBuffer", INT32, given, buffer, INT32(_C_CONTIGUOUS))
            with builder.if_then(cgutils.is_true(builder, status), likely=False):
                leave(_NULL)
            held.append(buffer)
            arguments.append(_array(code, buffer, wanted))
        elif isinstance(wanted, types.Float):
            arguments.append(code.call("PyFloat_AsDouble", _DOUBLE, given))
        else:
            arguments.append(code.call("PyLong_AsLongLong", INT64, given))
    with builder.if_then(
        cgutils.is_not_null(builder, code.call("PyErr_Occurred", _POINTER)), likely=False
    ):
        leave(_NULL)

    function = context.declare_function(module, compiled.fndesc)
    thread = code.call("PyEval_SaveThread", _POINTER)
    status, result = context.call_conv.call_function(
        builder, function, signature.return_type, signature.args, arguments
    )
    code.call("PyEval_RestoreThread", _VOID, thread)
    with builder.if_then(status.is_error, likely=False):
        # Kernels raise nothing themselves, so this is Numba's bounds checking.
        code.call("PyErr_BadInternalCall", _VOID)
        leave(_NULL)
    leave(_boxed(code, Value(signature.return_type, result)))
    return module


def _array(code: Code, buffer: Any, array_type: Any) -> Any:
    builder, context = code.builder, code.context
    data, sizes = (
        builder.load(cgutils.gep_inbounds(builder, buffer, 0, n)) for n in (_DATA, _SHAPE)
    )
    shape = [builder.load(builder.gep(sizes, [INT64(axis)])) for axis in range(array_type.ndim)]
    strides = [INT64(array_type.dtype.bitwidth // 8)]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(array_type)(context, builder)
    populate_array(array, builder.bitcast(data, array.data.type), shape, strides, strides[-1], None)
    return array._getvalue()


def _boxed(code: Code, result: Value) -> Any:
    """A float or an int. A kernel that returns nothing gives 0."""
    if isinstance(result.type, types.Float):
        return code.call("PyFloat_FromDouble", _POINTER, code.convert(result, types.float64))
    number = INT64(0) if result.type == types.none else code.index(result)
    return code.call("PyLong_FromLongLong", _POINTER, number)
