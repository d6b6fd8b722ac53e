"""The shapes that a formula can have. Each derives a scorer and tiles from the formula."""
