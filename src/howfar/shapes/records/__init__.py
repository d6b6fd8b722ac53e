"""Rows of tables, by the mean of their columns' similarities."""
