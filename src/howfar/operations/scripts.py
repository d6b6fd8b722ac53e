"""The edits behind a Levenshtein distance."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np

from howfar.items.sequences import as_sequences
from howfar.items.tokens import PLAIN, Tokens
from howfar.measures.edit_distances import LEVENSHTEIN, Levenshtein
from howfar.shapes.alignment.script_loops import last_column, trace_edits
from howfar.shapes.alignment.workspace import Workspace, workspace

_OPERATIONS: Any = "replace", "delete", "insert"
_WHOLE_TABLE = 2**16


class Edit(NamedTuple):
    operation: Literal["replace", "delete", "insert"]
    source: int
    """The place in `a`, as it was before any edit."""
    target: int
    """The place in `b`."""


def edits(a: Any, b: Any, *, tokens: Tokens = PLAIN) -> list[Edit]:
    """A shortest list of edits that turns `a` into `b`, from left to right."""
    metric = Levenshtein(tokens=tokens)
    first, second = as_sequences([[a], [b]], tokens)
    if first.missing[0] or second.missing[0]:
        raise ValueError("a missing value has no edits")
    work = workspace(max(first.alphabet, second.alphabet), first.longest + second.longest)
    return list(_edits(first.codes, second.codes, 0, 0, int(metric.distance(a, b)), work))


def _edits(a: Any, b: Any, i: int, j: int, distance: int, work: Workspace) -> Iterator[Edit]:
    """Hirschberg's method: find where a best alignment crosses the middle of b, and split there."""
    if not distance:
        return
    if len(a) * len(b) <= _WHOLE_TABLE or len(b) < 2:
        table = np.empty((len(a) + 1, len(b) + 1), np.int32)
        found = np.empty((distance, 3), np.int64)
        for operation, source, target in found[: trace_edits(a, b, table, found)][::-1].tolist():
            yield Edit(_OPERATIONS[operation], i + source, j + target)
        return
    middle = len(b) // 2
    band = (distance + len(a) - len(b)) // 2, (distance + len(b) - len(a)) // 2
    before = last_column(LEVENSHTEIN, a, b[:middle], band, work)
    after = last_column(LEVENSHTEIN, a[::-1].copy(), b[middle:][::-1].copy(), band, work)[::-1]
    split = int((before + after).argmin())
    costs = int(before[split]), int(after[split])
    del before, after
    yield from _edits(a[:split], b[:middle], i, j, costs[0], work)
    yield from _edits(a[split:], b[middle:], i + split, j + middle, costs[1], work)
