"""Compiled loops, and the only users of Numba. Nothing here knows a metric by name."""
