"""Formulas, parameters and properties: a short file for each family of metrics.

The package is not called `metrics`, because importing it would replace `howfar.metrics()`.
"""
