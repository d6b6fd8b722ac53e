"""Grids in which each cell follows from three neighbours: warping paths and alignments."""
