"""Finds the groups of one table's records, learning from a first guess at them."""

import numpy as np
import scipy

from howfar.linking.candidates import listed_each
from howfar.linking.evidence import Evidence
from howfar.linking.features import OF_ROWS
from howfar.linking.valley import CAUTIOUS, crowding, first_valley
from howfar.runtime.progress import Meter
from howfar.search.averages import average_merges, pairs_within
from howfar.search.found import ScoredPairs
from howfar.search.loops.groups import connected

_CERTAIN = 1e12  # outweighs all other pairs across two groups
_ROUNDS = 2
_UNSURE = 0.08
"""Pairs that merge so little below the valley get no first label."""
_LARGEST_COMPLETED = 40


class Grouping:
    def __init__(self, evidence: Evidence, meter: Meter) -> None:
        """It advances the meter by 15."""
        self.evidence = evidence
        self._share = 1.0
        """Of the pairs across two groups, so many must be alike."""
        count = evidence.records.size
        likeness = evidence.likeness(trust=0.5)
        likeness *= 1 - 0.45 * self._are_variants()  # or they would make a hill at the top
        merges = average_merges(self._listed(likeness, 0.1), np.arange(count), 0.15, self._across)
        valley = first_valley(merges.scores, count)

        def together(height: float) -> np.ndarray:
            passed = merges.scores >= height
            roots = connected(count, merges.left[passed], merges.right[passed])
            return roots[evidence.left] == roots[evidence.right]

        labels = together(valley)
        evidence.learn(labels, labels | ~together(valley - _UNSURE))
        self._weigh()
        meter.advance(5)
        if valley < CAUTIOUS:
            # Two entries of one thing may have lost different cells, so a share of a group's pairs
            # is enough. But where near misses crowd under the valley, they must not slip in.
            self._share = 0.6 + 0.35 * crowding(merges.scores, valley)
            self._learn_from_groups(labels)
        meter.advance(10)

    def _are_variants(self) -> np.ndarray:
        """Such as flats of one house. With several other columns to agree, a swap may be a slip."""
        features = self.evidence.features
        swapped, columns = (features[OF_ROWS.index(name)] for name in ("only swapped", "columns"))
        return swapped * np.clip(2 - np.expm1(columns) / 2, 0, 1)

    def _weigh(self) -> None:
        # Only a table of some size can show that its variants are duplicates.
        doubt = 3 * (1 - self.evidence.credibility) * self._are_variants()
        self.probabilities = self.evidence.settled(
            scipy.special.expit(self.evidence.odds() - doubt)
        )

    def _learn_from_groups(self, first_labels: np.ndarray) -> None:
        evidence = self.evidence
        # Records that are alike through others may have been no candidates.
        likely = self.probabilities > 0.3
        chains = connected(evidence.records.size, evidence.left[likely], evidence.right[likely])
        evidence.include(*pairs_within(chains, _LARGEST_COMPLETED))
        self._weigh()
        for _ in range(_ROUNDS):
            roots = self.roots_at(0.5)
            labels = roots[evidence.left] == roots[evidence.right]
            # What was once clearly alike is never taught as unlike, or each round would lose more.
            was_alike = np.pad(first_labels, (0, len(labels) - len(first_labels)))
            evidence.learn(labels, labels | ~was_alike)
            self._weigh()

    def roots_at(self, least: float, earlier: np.ndarray | None = None) -> np.ndarray:
        """The first record of each one's group. `earlier` numbers the groups that must stay."""
        count = self.evidence.records.size
        left, right, same = self.evidence.decisions
        roots = required_groups(count, left[same], right[same], earlier)
        scores = np.where(self.evidence.are_identical, _CERTAIN, self.probabilities)
        scores[self.evidence.decided[~same]] = -np.inf
        fixed = None if earlier is None else earlier >= 0
        merges = average_merges(self._listed(scores, least / 25), roots, least, self._across, fixed)
        return connected(count, merges.left, merges.right)[roots]

    def _listed(self, scores: np.ndarray, floor: float) -> ScoredPairs:
        evidence = self.evidence
        kept = np.abs(scores) > floor
        return ScoredPairs(evidence.left[kept], evidence.right[kept], scores[kept].astype(float))

    def _across(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """How many pairs across two groups should be alike. Not all can be candidates."""
        listed = listed_each(self.evidence.records) * np.maximum(a, b)
        return np.maximum(self._share * np.minimum(a * b, listed), 1)


def required_groups(
    count: int, left: np.ndarray, right: np.ndarray, earlier: np.ndarray | None
) -> np.ndarray:
    """What these pairs and the earlier groups connect."""
    if earlier is not None:
        members = np.flatnonzero(earlier >= 0)
        members = members[np.argsort(earlier[members], kind="stable")]
        follows = np.flatnonzero(np.diff(earlier[members]) == 0)
        left, right = np.append(left, members[follows]), np.append(right, members[follows + 1])
    return connected(count, left, right)
