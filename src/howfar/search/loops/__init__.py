"""The compiled parts of searches."""
