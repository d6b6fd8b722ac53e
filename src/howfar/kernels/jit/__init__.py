"""Turns plain Python functions into machine code that Python can call."""

from howfar.kernels.jit.cache import Kernel

__all__ = ["Kernel"]
