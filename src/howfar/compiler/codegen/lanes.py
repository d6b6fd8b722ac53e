"""Numba's type for `Lanes`, which is an LLVM vector, and Python's operators on it."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from howfar.simd.primitives import Function

INT32, INT64 = ir.IntType(32), ir.IntType(64)


class LanesType(types.Type):
    def __init__(self, dtype: types.Type, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype} x {count})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


class Value(NamedTuple):
    """An LLVM value with its Numba type."""

    type: Any
    ir: Any


def element(numba_type: Any) -> Any:
    return numba_type.dtype if isinstance(numba_type, LanesType) else numba_type


def common(*operands: Any) -> Any:
    """The type of an operation on these operands: lanes if there are any, or else a number."""
    lanes = [operand for operand in operands if isinstance(operand, LanesType)]
    return lanes[0] if lanes else max(map(types.unliteral, operands))


def shaped_like(llvm_type: Any, scalar: Any) -> Any:
    """`scalar` with as many lanes as `llvm_type` has."""
    is_vector = isinstance(llvm_type, ir.VectorType)
    return ir.VectorType(scalar, llvm_type.count) if is_vector else scalar


class Code:
    """Emits the instructions of one call, whose Numba type is `result`."""

    def __init__(self, context: Any, builder: ir.IRBuilder, result: Any) -> None:
        self.context, self.builder, self.result = context, builder, result

    def convert(self, value: Value, wanted: Any) -> Any:
        """Cast a number or lanes. A number that becomes lanes fills them all."""
        if not isinstance(wanted, LanesType):
            return self.context.cast(self.builder, value.ir, value.type, wanted)
        vector = self.context.get_value_type(wanted)
        if not isinstance(value.type, LanesType):
            number = self.convert(value, wanted.dtype)
            first = self.builder.insert_element(vector(ir.Undefined), number, INT32(0))
            return self.shuffle(first, first, [0] * wanted.count)
        return self._conversion(value.type.dtype, wanted.dtype)(value.ir, vector)

    def _conversion(self, source: Any, target: Any) -> Function:
        builder = self.builder
        if isinstance(source, types.Float) and not isinstance(target, types.Float):
            return builder.fptosi
        if isinstance(source, types.Float):
            return builder.fpext if source.bitwidth < target.bitwidth else builder.fptrunc
        signed = getattr(source, "signed", False)
        if isinstance(target, types.Float):
            return builder.sitofp if signed else builder.uitofp
        if getattr(source, "bitwidth", 1) >= getattr(target, "bitwidth", 1):
            return builder.trunc
        return builder.sext if signed else builder.zext

    def index(self, value: Value) -> Any:
        return self.convert(value, types.int64)

    def shuffle(self, first: Any, second: Any, order: Sequence[int]) -> Any:
        mask = ir.VectorType(INT32, len(order))(list(order))
        return self.builder.shuffle_vector(first, second, mask)

    def joined(self, parts: list[Any]) -> Any:
        """A power of two of vectors as one."""
        while len(parts) > 1:
            both = range(2 * parts[0].type.count)
            parts = [self.shuffle(parts[n], parts[n + 1], both) for n in range(0, len(parts), 2)]
        return parts[0]

    def intrinsic(self, name: str, *arguments: Any, returns: Any = None) -> Any:
        """Call an LLVM intrinsic that is overloaded on the type of its first argument."""
        first = arguments[0].type
        is_vector = isinstance(first, ir.VectorType)
        suffix = (
            f"v{first.count}{first.element.intrinsic_name}" if is_vector else first.intrinsic_name
        )
        return self.call(f"llvm.{name}.{suffix}", returns or first, *arguments)

    def call(self, name: str, returns: Any, *arguments: Any) -> Any:
        signature = ir.FunctionType(returns, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, arguments)

    def members(self, value: Value) -> list[Value]:
        parts = cgutils.unpack_tuple(self.builder, value.ir, len(value.type))
        return [Value(*member) for member in zip(value.type, parts, strict=True)]

    def tuple(self, members: Sequence[Any]) -> Any:
        return self.context.make_tuple(self.builder, self.result, members)


def lowers(
    function: Function, returns: Function, patterns: Sequence[Sequence[Any]] = ()
) -> Callable[[Function], Function]:
    """Register `emit(code, *values)` as the body of `function`.

    `returns` maps the arguments' types to the result's, or to None if they do not fit.
    """

    def register(emit: Function) -> Function:
        def lower(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> Any:
            values = map(Value, signature.args, arguments, strict=True)
            result = emit(Code(context, builder, signature.return_type), *values)
            return context.get_dummy_value() if result is None else result

        type_callable(function)(lambda _context: returns)
        for pattern in patterns or [[types.VarArg(types.Any)]]:
            lower_builtin(function, *pattern)(lower)
        return emit

    return register


def given(constant: Any, result: Function) -> Any:
    """`result(n)` for a literal n. None makes Numba ask again with literal types."""
    return result(constant.literal_value) if isinstance(constant, types.IntegerLiteral) else None


def is_group(numba_type: Any) -> bool:
    return isinstance(numba_type, types.BaseAnonymousTuple)


def memberwise(code: Code, emit: Function, *values: Value) -> Any:
    if not is_group(values[0].type):
        return emit(*values)
    return code.tuple([emit(*row) for row in zip(*map(code.members, values), strict=True)])


def unless_full(code: Code, count: Any, lanes: int, full: Function, masked: Function) -> Any:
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


def _binary(function: Function, on_floats: Function, on_integers: Function, test: bool) -> None:
    def returns(x: Any, y: Any) -> Any:
        if isinstance(x, LanesType) or isinstance(y, LanesType):
            lanes = common(x, y)
            return LanesType(types.boolean, lanes.count) if test else lanes
        return None

    patterns = [(LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)]

    @lowers(function, returns, patterns)
    def emit(code: Code, x: Value, y: Value) -> Any:
        lanes = common(x.type, y.type)
        instruction = on_floats if isinstance(lanes.dtype, types.Float) else on_integers
        return instruction(code.builder, code.convert(x, lanes), code.convert(y, lanes))


def _arithmetic(name: str, on_floats: Any = None, on_integers: Any = None) -> None:
    for spelling in (f"__{name}__", f"__i{name}__"):
        _binary(getattr(operator, spelling), on_floats, on_integers, test=False)


def _comparison(function: Function, symbol: str) -> None:
    # As in Python, NaN is unequal to everything and fails every other comparison.
    on_floats = ir.IRBuilder.fcmp_unordered if symbol == "!=" else ir.IRBuilder.fcmp_ordered
    _binary(
        function,
        lambda builder, x, y: on_floats(builder, symbol, x, y),
        lambda builder, x, y: builder.icmp_signed(symbol, x, y),
        test=True,
    )


def _unary(function: Function, emit: Function) -> None:
    lowers(function, lambda x: x if isinstance(x, LanesType) else None, [[LanesType]])(emit)


def _negative(code: Code, x: Value) -> Any:
    if isinstance(x.type.dtype, types.Float):
        return code.builder.fneg(x.ir)
    return code.builder.sub(x.ir.type(None), x.ir)


_arithmetic("add", ir.IRBuilder.fadd, ir.IRBuilder.add)
_arithmetic("sub", ir.IRBuilder.fsub, ir.IRBuilder.sub)
_arithmetic("mul", ir.IRBuilder.fmul, ir.IRBuilder.mul)
_arithmetic("truediv", ir.IRBuilder.fdiv)
_arithmetic("and", on_integers=ir.IRBuilder.and_)
_arithmetic("or", on_integers=ir.IRBuilder.or_)
_arithmetic("xor", on_integers=ir.IRBuilder.xor)
_arithmetic("lshift", on_integers=ir.IRBuilder.shl)
_arithmetic("rshift", on_integers=ir.IRBuilder.ashr)
_comparison(operator.lt, "<")
_comparison(operator.le, "<=")
_comparison(operator.gt, ">")
_comparison(operator.ge, ">=")
_comparison(operator.eq, "==")
_comparison(operator.ne, "!=")
_unary(abs, lambda code, x: code.intrinsic("fabs", x.ir))
_unary(operator.neg, _negative)
_unary(operator.invert, lambda code, x: code.builder.not_(x.ir))
