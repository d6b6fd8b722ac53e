"""The engine of a Dask cluster."""
