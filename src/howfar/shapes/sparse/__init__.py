"""Sparse rows, sets and TF-IDF weights."""
