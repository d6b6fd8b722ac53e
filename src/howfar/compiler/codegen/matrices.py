"""The LLVM instructions behind the primitives for the matrix registers of x86 (AMX)."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from howfar.compiler.codegen.lanes import INT64, Code, Value, given, lowers
from howfar.compiler.codegen.memory import address_in
from howfar.simd import primitives

_BYTE = ir.IntType(8)
_SIDE = 16
# The first palette, then each register's bytes in a row, then each one's rows.
_LAYOUT = bytearray([1] + [0] * 15 + [4 * _SIDE, 0] * 8 + [0] * 16 + [_SIDE] * 8 + [0] * 8)


def _instruction(code: Code, name: str, *arguments: Any) -> None:
    code.call(f"llvm.x86.{name}", ir.VoidType(), *arguments)


def _number(register: Value) -> Any:
    return _BYTE(register.type.literal_value)


def _given_a_register(register: Any, array: Any, at: Any, stride: Any) -> Any:
    return given(register, lambda _: types.none)


@lowers(primitives.claim_matrices, lambda: types.none)
def _claim_matrices(code: Code) -> None:
    layout = cgutils.global_constant(code.builder, "layout", cgutils.make_bytearray(_LAYOUT))
    _instruction(code, "ldtilecfg", code.builder.bitcast(layout, _BYTE.as_pointer()))


@lowers(primitives.clear_matrix, lambda register: given(register, lambda _: types.none))
def _clear_matrix(code: Code, register: Value) -> None:
    _instruction(code, "tilezero", _number(register))


def _move(code: Code, name: str, register: Value, array: Value, at: Value, stride: Value) -> None:
    builder, step = code.builder, code.index(stride)
    reach = builder.add(builder.mul(step, INT64(_SIDE - 1)), INT64(_SIDE))
    address = builder.bitcast(address_in(code, array, code.index(at), reach), _BYTE.as_pointer())
    _instruction(code, name, _number(register), address, builder.mul(step, INT64(4)))


@lowers(primitives.load_matrix, _given_a_register)
def _load_matrix(code: Code, *arguments: Value) -> None:
    _move(code, "tileloadd64", *arguments)


@lowers(primitives.store_matrix, _given_a_register)
def _store_matrix(code: Code, *arguments: Value) -> None:
    _move(code, "tilestored64", *arguments)


@lowers(primitives.add_matrix_product, lambda total, x, y: given(total, lambda _: types.none))
def _add_matrix_product(code: Code, *registers: Value) -> None:
    _instruction(code, "tdpbsud", *map(_number, registers))
