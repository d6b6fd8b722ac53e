"""Sequences, whose tokens are lined up and counted."""
