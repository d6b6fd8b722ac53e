"""Loops that find the pairs of a search without looking at most of them."""
