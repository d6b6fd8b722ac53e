"""Sets, given by their members or as indicator vectors. What could be either is refused."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from howfar.items.bags import Bags
from howfar.items.bits import BitRows, Bits, as_bits, from_indicators
from howfar.items.kinds import Kind, classify
from howfar.items.sequences import cut_all
from howfar.items.sparse import SparseRows, as_sparse, is_sparse
from howfar.items.tokens import PLAIN, Tokens
from howfar.items.vectors import as_vectors


class Members(NamedTuple):
    rows: SparseRows
    """All values are 1."""
    missing: np.ndarray


def as_sets(collections: Sequence[Any], tokens: Tokens) -> Bags | list[Members] | list[BitRows]:
    given, listed = classify(collections)
    kinds = set(listed) - {Kind.NOTHING}
    indicators = kinds & {Kind.INDICATORS, Kind.VECTORS}
    if kinds - indicators == {Kind.ZEROS_AND_ONES}:
        raise ValueError(
            "lists of only 0 and 1 may hold members or indicators. For members, write sets such as "
            "{0, 1}; for indicators, write booleans such as [True, False] or use a NumPy array"
        )
    if not indicators:
        return Bags(given, tokens)
    if kinds - indicators:
        raise TypeError("one side holds members and the other indicator vectors. Give both one way")
    if not any(map(is_sparse, given)):
        return as_bits(given)
    given = [
        np.unpackbits(np.atleast_2d(x.packed), axis=1) if isinstance(x, Bits) else x for x in given
    ]
    for data in given:
        if not is_sparse(data):
            from_indicators(as_vectors(data).rows)  # refuses other numbers
    return list(map(_nonzero_members, as_sparse(given)))


def _nonzero_members(rows: SparseRows) -> Members:
    own = rows._replace(values=rows.values.copy()).keeping(rows.values != 0)
    return members(own, missing=rows.any_in_row(np.isnan(rows.values)))


def members(rows: SparseRows, missing: np.ndarray) -> Members:
    """It overwrites the values, which must be the caller's own."""
    rows.values[:] = 1
    return Members(rows, missing)


def as_members(item: Any) -> Any:
    """A list or an array as a set. Texts and missing items stay as they are."""
    if not isinstance(item, list | tuple | np.ndarray):
        return item
    return frozenset(cut_all([item], PLAIN, unordered=True)[0])
