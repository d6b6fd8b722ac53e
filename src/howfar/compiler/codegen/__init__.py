"""All uses of Numba's internals. They are imported only when something must be compiled."""
