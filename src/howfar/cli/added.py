"""Recognises the columns that `dedupe` has added, when its output comes back as an input."""

EVIDENCE = "evidence_"
"""What the names of the columns of --explain start with."""
_ADDED = "group", "duplicate_of", "score"


def added_by_dedupe(names: list[str]) -> list[str]:
    """They count only beside `duplicate_of`, since a user may have a `group` or a `score` too."""
    added = []
    for n, name in enumerate(names):
        if name.rstrip("_") == "duplicate_of":
            added += [each for each in names[max(n - 1, 0) : n + 2] if each.rstrip("_") in _ADDED]
            added += [each for each in names[n + 2 :] if each.startswith(EVIDENCE)]
    return added
