"""Clusters under any symmetric metric, without the matrix of all pairs."""
