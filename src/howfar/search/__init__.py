"""Finds the pairs that a query wants, whatever the metric."""
