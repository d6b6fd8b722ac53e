"""Threads, progress, cancellation and the machine's limits."""
