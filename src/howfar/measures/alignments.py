"""The scores of local and global alignments. Grids minimize, so they add up negated scores."""

from collections.abc import Iterable, Mapping
from itertools import product
from math import inf
from typing import Any

import numpy as np

from howfar.items.packed import Sequences
from howfar.measures import parameters
from howfar.measures.priced import MAX_COST, PricedMetric, of_pairs
from howfar.measures.weighted_edit import edit_cell
from howfar.runtime.locks import cached_property
from howfar.shapes.grids.grid import Grid, Steps, least
from howfar.shapes.grids.prices import Prices
from howfar.shapes.grids.token_steps import Costs
from howfar.simd.primitives import Array, Lanes, splat


def _with_gaps(total: Lanes, up: Any, left: Any, costs: Costs) -> Any:
    """Gotoh's state: the total, and those of a gap that goes on down and one that goes across."""
    total = least(least(total, up[1]), left[2])
    opened = total + costs.deletion
    return total, least(opened, up[1] + costs.extension), least(opened, left[2] + costs.extension)


def _global(corner: Lanes, up: Any, left: Any, costs: Costs) -> Any:
    return _with_gaps(corner + costs.pair, up, left, costs)


def _local(corner: Lanes, up: Any, left: Any, costs: Costs) -> Any:
    return _with_gaps(least(corner + costs.pair, splat(0, corner)), up, left, costs)


def _local_with_even_gaps(corner: Lanes, up: Any, left: Any, costs: Costs) -> Any:
    from_above = least(least(corner + costs.pair, up[0] + costs.deletion), splat(0, corner))
    return (least(from_above, left[0] + costs.deletion),)


def _score(total: float, a_length: int, b_length: int, constants: Array) -> float:
    denominator = constants[0]
    return (0.0 - total if constants[-1] else denominator + total) / denominator


class _Alignment(PricedMetric):
    match: float = 1
    mismatch: float = -1
    gap_open: float = 1
    gap_extend: float = 1
    matrix: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        rule = "from 0 to 1e100, since it is subtracted", lambda cost: 0 <= cost <= MAX_COST
        self._set(
            match=_checked_score("match", self.match),
            mismatch=_checked_score("mismatch", self.mismatch),
            gap_open=parameters.number("gap_open", self.gap_open, *rule),
            gap_extend=parameters.number("gap_extend", self.gap_extend, *rule),
            matrix=None if self.matrix is None else _complete(self.matrix),
        )
        if self.gap_extend > self.gap_open:
            raise ValueError(
                "gap_extend must not be above gap_open, which is the whole cost of a gap of one"
            )
        if self.matrix and (self.match, self.mismatch) != (1, -1):
            raise ValueError("give a matrix, or match and mismatch, not both")

    @property
    def best_similarity(self) -> float:
        return inf

    def prices(self) -> Prices:
        pairs = {pair: -score for pair, score in (self.matrix or {}).items()}
        gaps = self.gap_open, self.gap_open, self.gap_extend
        return Prices(-self.match, -self.mismatch, *gaps, pairs)

    def check_tokens(self, items: Sequences, codes: Mapping[Any, int] | None) -> None:
        if self.matrix is None:
            return
        unknown: Iterable[Any]
        if codes is None:
            unknown = map(chr, items.codes[~self.has_price.take(items.codes, mode="clip")][:1])
        else:
            unknown = (token for token in codes if (token, token) not in self.matrix)
        for token in unknown:
            capital = str(token).upper()
            hint = ". It has the capital" if (capital, capital) in self.matrix else ""
            raise ValueError(f"the matrix has no scores for {token!r}{hint}")

    @cached_property
    def has_price(self) -> np.ndarray:
        if self.matrix is None:
            return super().has_price
        return np.diff(self._priced.prices.of_characters.firsts, append=0)[1:] > 0


class SmithWaterman(_Alignment, name="smith_waterman"):
    """s = the best score of an alignment of a part of a with a part of b; d = 1 − s

    A pair of tokens scores `match` or `mismatch`, or its entry in `matrix`: a mapping from pairs,
    one of Biopython's, or its name. A gap of n costs `gap_open + (n − 1)·gap_extend`.

    >>> import howfar as hf
    >>> hf.SmithWaterman(match=2, gap_open=3).similarity("TTACGTACTT", "GGACGACGG")
    7.0
    """

    def grid(self, steps: Steps) -> Grid:
        if self.gap_open == self.gap_extend:
            return Grid(_local_with_even_gaps, steps, _score, grows=False, is_local=True)
        return Grid(_local, steps, _score, members=3, grows=False, is_local=True)


class NeedlemanWunsch(_Alignment, name="needleman_wunsch"):
    """s = the best score of an alignment of the whole of a with the whole of b; d = 1 − s

    The parameters are those of `smith_waterman`. Gaps at the ends cost as much as any other.

    >>> import howfar as hf
    >>> hf.NeedlemanWunsch(matrix="BLOSUM62", gap_open=11).similarity("HEAGAWGHEE", "PAWHEAE")
    2.0
    """

    def grid(self, steps: Steps) -> Grid:
        if self.gap_open == self.gap_extend:
            return Grid(edit_cell, steps, _score, grows=False)
        return Grid(_global, steps, _score, members=3, grows=False)


def _checked_score(name: str, value: Any) -> float:
    return parameters.number(name, value, "within ±1e100", lambda score: abs(score) <= MAX_COST)


def _complete(matrix: Any) -> dict[Any, float]:
    if isinstance(matrix, str):
        from Bio.Align import substitution_matrices

        load: Any = substitution_matrices.load
        if matrix.upper() not in load():
            raise ValueError(f"there is no matrix {matrix!r}. There are: {', '.join(load())}")
        matrix = load(matrix.upper())
    if not (isinstance(matrix, Mapping) or hasattr(matrix, "alphabet")) or not len(matrix):
        raise TypeError(
            "matrix must be a mapping from pairs of tokens, one of Biopython's, or a name "
            f"such as 'BLOSUM62', not {matrix!r:.40}"
        )
    scores = of_pairs("matrix", matrix, _checked_score)
    for pair in product(dict.fromkeys(x for x, _ in scores), repeat=2):
        if pair not in scores:
            raise ValueError(f"the matrix has no score for the pair {pair!r}")
    return scores
