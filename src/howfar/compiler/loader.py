"""Makes object code callable as a built-in function, with llvmlite alone."""

import ctypes
from functools import cache
from typing import Any

from llvmlite import binding as llvm

from howfar.simd.primitives import Function

ENTRY = "howfar_entry"
_METH_FASTCALL = 0x80


class _MethodDef(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("code", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


_new_function = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.POINTER(_MethodDef), ctypes.py_object, ctypes.c_void_p
)(("PyCFunction_NewEx", ctypes.pythonapi))


def target_machine(name: str = "", features: str = "", opt: int = 0) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(name, features, opt, jit=True)


def load(code: bytes) -> int:
    """The address of an object file's entry."""
    # An engine for each kernel, since they all export the same name.
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    address = engine.get_function_address(ENTRY)
    engine.detach()  # never freed: a thread may still be in this code as the process ends
    return address


def builtin(name: str, address: int, bound_to: object = None) -> Function:
    """A built-in function, whose code gets `bound_to` as its `self`."""
    return _new_function(_definition(name, address), bound_to, None)


@cache
def _definition(name: str, address: int) -> _MethodDef:
    definition = _MethodDef(name.encode(), address, _METH_FASTCALL)
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(definition))  # it must outlive its functions
    return definition
