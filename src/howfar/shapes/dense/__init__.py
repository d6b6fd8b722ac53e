"""Vectors with a number in every column."""
