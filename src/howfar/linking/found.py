"""What `dedupe` and `link` have in common."""

from typing import Any

import numpy as np

from howfar.linking import tables
from howfar.linking.evidence import Evidence
from howfar.linking.spelling import Kind
from howfar.measures import parameters
from howfar.search.found import ScoredPairs

_MOST_LISTED = 10


def checked_probability(least: float) -> float:
    return parameters.number("min_probability", least, "above 0, up to 1", lambda p: 0 < p <= 1)


class Found:
    frames: list[Any]
    """The user's tables, if there are any."""

    def __init__(
        self, evidence: Evidence, probabilities: np.ndarray, least: float, lefts: int | None
    ) -> None:
        """`lefts` rows come before the second table's, if there are two."""
        self._evidence, self._probabilities, self._least = evidence, probabilities, least
        self._records = evidence.records.of_row[:lefts], evidence.records.of_row[lefts:]
        self._lefts = lefts or 0

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("this result cannot be pickled. Keep its to_frame(), groups or pairs")

    @property
    def kinds(self) -> dict[Any, str]:
        """What each column was taken to hold.

        >>> import howfar as hf
        >>> found = hf.dedupe(["Acme Tools", "Bolt", "ACME Tools"])
        >>> list(found.kinds.values())
        ['text']
        """
        return {name: str(kind) for name, kind in self._evidence.records.kinds.items()}

    @property
    def importance(self) -> dict[Any, float]:
        """Each column's share in telling the likely pairs from others.

        >>> import howfar as hf
        >>> found = hf.dedupe(["Acme Tools", "Bolt", "ACME Tools"])
        >>> list(found.importance.values())
        [1.0]
        """
        evidence, scores = self._evidence, self._probabilities
        likely = np.flatnonzero(scores >= min(self._least, scores.max(initial=0)))
        if len(likely):
            return evidence.importance(evidence.left[likely], evidence.right[likely])
        some = np.arange(min(evidence.records.size, 200))
        return evidence.importance(some, some)

    def explain(self, i: int, j: int) -> dict[Any, float]:
        """Each column's share of the evidence on rows `i` and `j`, negative if against them.

        >>> import howfar as hf
        >>> found = hf.dedupe(["Acme Tools", "Bolt", "ACME Tools"])
        >>> list(found.explain(0, 2).values())
        [1.0]
        """
        for row, records in zip((i, j), self._records, strict=True):
            if not 0 <= row < len(records):
                raise ValueError(f"there is no row {row}. There are {len(records):,}")
        shares = self.shares(np.array([i]), np.array([j]))
        return {name: round(float(values[0]), 3) for name, values in shares.items()}

    def shares(self, left: np.ndarray, right: np.ndarray) -> dict[Any, np.ndarray]:
        """The same for many pairs."""
        return self._evidence.shares(self._records[0][left], self._records[1][right])

    def doubtful_pairs(self, count: int = 50) -> ScoredPairs:
        """The `count` pairs of rows nearest to `min_probability`, the nearest first."""
        evidence, scores = self._evidence, self._probabilities
        places = np.flatnonzero(
            (scores > min(0.01, self._least / 2)) & (scores < max(0.995, self._least))
        )
        places = places[np.argsort(np.abs(scores[places] - self._least), kind="stable")[:count]]
        of_row = evidence.records.of_row
        first_rows = np.empty(evidence.records.size, np.int64)
        first_rows[of_row[::-1]] = np.arange(len(of_row))[::-1]
        left, right = np.sort(
            [first_rows[evidence.left[places]], first_rows[evidence.right[places]]], axis=0
        )
        return ScoredPairs(left, right - self._lefts, scores[places])

    def doubtful(self, count: int = 50) -> Any:
        """The `count` most doubtful pairs side by side, with positions in `left` and `right`.

        >>> import howfar as hf
        >>> found = hf.dedupe(["Acme Tools", "Bolt", "ACME Tools"])
        >>> found.doubtful().columns[:2]
        ['left', 'right']
        """
        return self._side_by_side(self.doubtful_pairs(count))

    def _side_by_side(self, pairs: ScoredPairs) -> Any:
        columns: dict[str, Any] = {"left": pairs.left, "right": pairs.right}
        for side, frame in ("left", self.frames[0]), ("right", self.frames[-1]):
            columns |= {
                f"{side}_{cells.name}": cells[columns[side]] for cells in frame.iter_columns()
            }
        return tables.assembled(self.frames[0], columns | {"probability": pairs.scores}).to_native()

    def learned(self) -> list[str]:
        """A few lines on what the columns hold and how much they count."""
        kinds, importance = self._evidence.records.kinds, self.importance
        compared = [column.name for column in self._evidence.records.columns]
        compared.sort(key=lambda name: -importance[name])
        used = [f"{name} {importance[name]:.0%} ({kinds[name]})" for name in compared]
        unused = [
            f"{name} ({kind if kind in (Kind.BLANK, Kind.IDENTIFIER) else 'too many columns'})"
            for name, kind in kinds.items()
            if name not in compared
        ]
        lists = {"evidence": used, "no evidence": unused}
        return [f"{title}: {_first_few(names)}" for title, names in lists.items() if names]


def _first_few(names: list[str]) -> str:
    more = len(names) - _MOST_LISTED
    listed = ", ".join(names[:_MOST_LISTED])
    return f"{listed} and {more:,} more" if more > 0 else listed
