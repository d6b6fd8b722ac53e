"""Runs comparisons on a GPU, a block of pairs at a time."""
