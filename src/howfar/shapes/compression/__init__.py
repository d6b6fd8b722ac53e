"""Runs of bytes, by their compressed sizes."""
