"""The edits, the alignment or the warping path behind a score."""

from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

from howfar.items.sequences import as_sequences
from howfar.items.tokens import PLAIN, Tokens
from howfar.measures.catalogue import MetricLike, resolve
from howfar.measures.edit_distances import LEVENSHTEIN, Levenshtein
from howfar.measures.priced import PricedMetric
from howfar.measures.tokenized import TokenMetric
from howfar.measures.warping import DTW, Frechet
from howfar.measures.weighted_edit import WeightedEdit
from howfar.shapes.alignment.scripts import Scripts
from howfar.shapes.grids.path_loops import ACROSS, DIAGONAL, DOWN

_DEFAULT = "levenshtein"
_MATCH = -1
"""In place of a diagonal move between equal tokens."""
_OPERATIONS = {DIAGONAL: "replace", DOWN: "delete", ACROSS: "insert", _MATCH: "match"}


class Edit(NamedTuple):
    """One step of `edits`: what is done, and where in each sequence.

    >>> import howfar as hf
    >>> (edit,) = hf.edits("cat", "cut")
    >>> edit.operation, edit.source, edit.target
    ('replace', 1, 1)
    """

    operation: Literal["replace", "delete", "insert", "match"]
    source: int
    """The place in `a`, as it was before any edit."""
    target: int
    """The place in `b`."""


_SCRIPTS = Scripts(LEVENSHTEIN, Edit)


def edits(a: Any, b: Any, metric: MetricLike = _DEFAULT, *, tokens: Tokens = PLAIN) -> list[Edit]:
    """A cheapest list of edits that turns `a` into `b`, from left to right.

    Under `smith_waterman` and `needleman_wunsch` it lists each column of a best alignment, equal
    tokens too. Under `dtw` and `frechet` it lists each pair of steps on a best path as a match.

    `tokens` says how strings are cut, such as into `Words()`. Places then count those tokens.

    >>> import howfar as hf
    >>> hf.edits("cart", "cat")
    [Edit(operation='delete', source=2, target=2)]
    >>> [(i, j) for _, i, j in hf.edits([0, 5, 5], [0, 0, 5], "dtw")]
    [(0, 0), (0, 1), (1, 2), (2, 2)]
    """
    if metric is _DEFAULT and tokens is PLAIN and (found := _SCRIPTS.of_texts(a, b)) is not False:
        return found
    chosen = resolve(metric)
    if tokens is not PLAIN:
        if not isinstance(chosen, TokenMetric):
            raise TypeError(f"tokens= says how to cut strings, which {chosen.name} does not take")
        chosen = replace(chosen, tokens=tokens)
    if isinstance(chosen, Levenshtein):
        return _SCRIPTS.of_sequences(*_present(*as_sequences([[a], [b]], chosen.tokens)))
    if isinstance(chosen, PricedMetric):
        alignment = _alignment(chosen, a, b)
        only_changes = isinstance(chosen, WeightedEdit)
        return [edit for edit in alignment if not (only_changes and edit.operation == "match")]
    if isinstance(chosen, DTW | Frechet):
        comparison: Any = chosen.compare([a], [b], False)
        _present(comparison.left, comparison.right)
        return [Edit("match", i, j) for _, i, j in comparison.path().tolist()]
    raise ValueError(
        "edits takes levenshtein, weighted_edit, smith_waterman, needleman_wunsch, dtw or frechet, "
        f"not {chosen.name}"
    )


def _present(*sides: Any) -> tuple[Any, ...]:
    if any(side.missing[0] for side in sides):
        raise ValueError("a missing value has no edits")
    return sides


def _alignment(metric: PricedMetric, a: Any, b: Any) -> list[Edit]:
    comparison = metric.on_grid([[a], [b]], False)
    first, second = _present(comparison.left, comparison.right)
    path = comparison.path()
    moves, rows, columns = path[path[:, 1:].any(axis=1)].T  # the first cell pairs two blanks
    sources, targets = rows - (moves != ACROSS), columns - (moves != DOWN)
    paired = np.flatnonzero(moves == DIAGONAL)
    are_equal = first.codes[sources[paired]] == second.codes[targets[paired]]
    moves[paired[are_equal]] = _MATCH
    operations: Any = map(_OPERATIONS.get, moves.tolist())
    return list(map(Edit, operations, sources.tolist(), targets.tolist(), strict=True))
