"""Rows of packed bits."""
