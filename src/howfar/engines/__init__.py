"""Where the work runs: on these cores, a Dask cluster or a GPU, behind one interface."""
