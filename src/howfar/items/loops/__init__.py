"""The compiled parts of packing."""
