"""Deduplicates and links tables without a metric or a threshold. Its results are estimates."""
