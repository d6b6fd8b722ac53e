"""Builds the filters of `kernels.filters`, where they promise to repay that."""
