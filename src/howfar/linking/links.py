"""The rows of two tables that are the same thing."""

from contextlib import closing
from typing import Any

import numpy as np

from howfar.items.packed import spread, starts_of
from howfar.linking import loops, pairing
from howfar.linking.evidence import ContradictionError, Decisions, Evidence, Tables
from howfar.linking.found import Found, checked_probability
from howfar.linking.pairing import Partners
from howfar.operations.results import Pairs
from howfar.runtime.memory import require_memory
from howfar.runtime.progress import Meter
from howfar.runtime.threads import Run


def partners_for(one_to_one: bool, all_pairs: bool) -> Partners:
    if one_to_one and all_pairs:
        raise ValueError("give one_to_one or all_pairs, not both")
    if one_to_one:
        return "one_to_one"
    return "all_pairs" if all_pairs else "best"


def links_in(given: Tables, partners: Partners, least: float, decided: Any, run: Run) -> Links:
    rows, columns = (len(next(iter(texts.values()))) for texts in given.texts)
    decisions = Decisions.of(decided, (rows, columns))
    least = checked_probability(least)
    _require_consistent(decisions, partners)
    with closing(Meter(100, run.progress)) as meter:  # in per cent
        through = decisions._replace(right=decisions.right + rows)
        evidence = Evidence(given, through, np.zeros(rows + columns, np.int64), run, meter)
        probabilities = pairing.probabilities_of(evidence, partners)
        found = Links(evidence, probabilities, least, (rows, columns), partners)
        meter.advance(20)
    return found


def _require_consistent(decisions: Decisions, partners: Partners) -> None:
    said: dict[tuple[int, int], bool] = {}
    right_of: dict[int, int] = {}
    left_of: dict[int, int] = {}
    for left, right, same in zip(*(column.tolist() for column in decisions), strict=True):
        if said.setdefault((left, right), same) != same:
            raise ContradictionError(left, right, "are said to be the same, and to differ")
        if same and partners != "all_pairs" and right_of.setdefault(left, right) != right:
            raise ContradictionError(left, right, "are the same, but the first has another partner")
        if same and partners == "one_to_one" and left_of.setdefault(right, left) != left:
            raise ContradictionError(
                left, right, "are the same, but the second has another partner"
            )


class Links(Found):
    """What `link` has found. The scores of its `pairs` are probabilities."""

    pairs: Pairs

    def __init__(
        self,
        evidence: Evidence,
        probabilities: np.ndarray,
        least: float,
        shape: tuple[int, int],
        partners: Partners,
    ) -> None:
        super().__init__(evidence, probabilities, least, shape[0])
        self._shape, self._partners = shape, partners
        self.pairs = self.pairs_at(least)

    def pairs_at(self, min_probability: float) -> Pairs:
        """The pairs under another `min_probability`, without learning again.

        >>> import howfar as hf
        >>> found = hf.link(["Bolt", "Acme Tools"], ["ACME Tools"])
        >>> found.pairs_at(0.99)
        Pairs(left=array([1]), right=array([0]), scores=array([1.]))
        """
        evidence = self._evidence
        ranks = self._probabilities.copy()
        ranks[evidence.decided] *= 2  # a person's word goes before equal cells
        chosen = np.flatnonzero(ranks >= checked_probability(min_probability))
        chosen = chosen[np.argsort(-ranks[chosen], kind="stable")]
        if self._partners == "best":
            chosen = chosen[np.unique(evidence.left[chosen], return_index=True)[1]]
        left, right, counts = self._rows_of(evidence.left[chosen], evidence.right[chosen])
        order = np.argsort(left << 32 | right)
        scores = np.repeat(self._probabilities[chosen], counts)
        return Pairs.of_search(
            (left[order], right[order] - self._shape[0], scores[order]), self._shape, False
        )

    def _rows_of(self, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, ...]:
        """The pairs of rows that these pairs of records stand for, and how many each."""
        of_row = self._evidence.records.of_row
        sizes, rows = np.bincount(of_row), np.argsort(of_row, kind="stable")
        starts = starts_of(sizes)
        if self._partners == "one_to_one":
            taken = np.empty((3, len(left)), np.int64)
            loops.take_in_turn(left, right, sizes, np.zeros_like(sizes), taken)
            counts, left_offsets, right_offsets = taken
            return (
                rows[spread(starts[left] + left_offsets, counts)],
                rows[spread(starts[right] + right_offsets, counts)],
                counts,
            )
        each = sizes[right] if self._partners == "all_pairs" else np.ones_like(right)
        counts = sizes[left] * each
        require_memory(
            64.0 * counts.sum(),
            f"the answer, of {counts.sum():,} pairs,",
            "Deduplicate each table first",
        )
        down, across = np.divmod(spread(np.zeros_like(counts), counts), np.repeat(each, counts))
        return (
            rows[np.repeat(starts[left], counts) + down],
            rows[np.repeat(starts[right], counts) + across],
            counts,
        )

    def margins(self) -> np.ndarray:
        """Each pair's lead over the best other of its left row. Equal right rows leave none."""
        left, right, scores = self.pairs
        best = self._evidence.highest(self._probabilities, 2, 0.0)[self._records[0][left]]
        runners_up = np.where(scores.astype(np.float32) >= best[:, 0], best[:, 1], best[:, 0])
        has_twin = np.bincount(self._records[1])[self._records[1][right]] > 1
        return np.where(has_twin, np.minimum(scores - runners_up, 0), scores - runners_up)

    def to_frame(self) -> Any:
        """The pairs side by side, with their positions in `left` and `right`.

        >>> import howfar as hf
        >>> found = hf.link(["Bolt", "Acme Tools"], ["ACME Tools"])
        >>> found.to_frame().select("left", "right").rows()
        [(1, 0)]
        """
        return self._side_by_side(self.pairs)

    def __repr__(self) -> str:
        rows, columns = self._shape
        title = f"<Links: {len(self.pairs.left):,} pairs of {rows:,} and {columns:,} rows>"
        return "\n".join([title, *self.learned()])
