"""Each shape of formula with its scorer, tiles and filters. Files named `loops` are compiled."""
