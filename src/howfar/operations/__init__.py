"""What users ask for. No operation knows a metric by name."""
