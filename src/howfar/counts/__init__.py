"""Sources of hit counts for NGD."""
