"""Loops for a GPU, made from the functions that the processor runs."""
