"""Turns plain Python functions into machine code that Python can call."""

from howfar.compiler.cache import Kernel, kernel_of

__all__ = ["Kernel", "kernel_of"]
