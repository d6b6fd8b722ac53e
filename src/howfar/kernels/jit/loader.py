"""Makes object code callable as a built-in function, with llvmlite alone."""

import ctypes
from typing import Any

from llvmlite import binding as llvm

from howfar.kernels.simd import Function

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


def load_function(name: str, code: bytes) -> Function:
    # An engine for each kernel, since they all export the same name.
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    definition = _MethodDef(name.encode(), engine.get_function_address(ENTRY), _METH_FASTCALL)
    # The function's `__self__` keeps its code and its definition alive.
    return _new_function(definition, (engine, definition), None)
