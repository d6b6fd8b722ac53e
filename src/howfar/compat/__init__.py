"""SciPy's and scikit-learn's interfaces, on howfar's kernels."""
