"""The operations on Dask, which only schedules the local ones on blocks."""
