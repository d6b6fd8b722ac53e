"""The primitives and elementary functions in which formulas and loops are written."""
