"""Weighs each pair of two tables' records against its competitors, learning from the surest."""

from typing import Literal

import numpy as np
import scipy

from howfar.linking import prior
from howfar.linking.evidence import Evidence
from howfar.linking.features import OF_ROWS

type Partners = Literal["best", "one_to_one", "all_pairs"]
"""How many a row may have. The data cannot tell, so the user does."""
_NO_PARTNERS = -1.65
"""Tables without partners have a `_standout` of up to about this."""


def probabilities_of(evidence: Evidence, partners: Partners) -> np.ndarray:
    """For each candidate pair."""
    if not len(evidence.left):
        return np.empty(0)
    weights = prior.OF_RIVALS[partners]
    standing = standing_of(evidence, partners)
    return evidence.settled(
        scipy.special.expit(sum(weights[name] * value for name, value in standing.items()))
    )


def standing_of(evidence: Evidence, partners: Partners) -> dict[str, np.ndarray]:
    """Features of each pair beside its competitors. Teaches the evidence on the way."""
    likeness = evidence.likeness(trust=0.25)
    leads = _leads(evidence, likeness, floor=0.15)
    alike, known = _first_labels(evidence, likeness, leads)
    standout = _standout(evidence, likeness, np.minimum(*leads))
    # Among tables without partners, some pairs are still the best. What they teach is no use.
    trust = np.clip(2 * (standout - _NO_PARTNERS), 0, 1) * alike.sum() / (alike.sum() + 5)
    before = evidence.odds()
    evidence.learn(alike, known & (trust > 0))
    odds = evidence.odds()

    learned_leads = _leads(evidence, odds, floor=-8.0)
    if partners != "best":
        leads, learned_leads = np.sort(leads, axis=0), np.sort(learned_leads, axis=0)
    leads = np.clip(5 * leads, -1, 1)
    learned_leads = np.clip(learned_leads, -4, 4) / 3
    marginal = scipy.special.logit(_marginals(evidence, odds + 4, partners).clip(0.02, 0.98)) / 2
    conflicts = evidence.features[OF_ROWS.index("conflicts")]
    return {
        "constant": np.ones(len(odds), np.float32),
        "standout": np.full(len(odds), max(standout, -2.5), np.float32),
        "trust": np.full(len(odds), trust, np.float32),
        "prior odds": (1 - trust) * before.clip(-8, 8) / 4,
        "wary likeness": (1 - trust) * 4 * likeness,
        "wary first lead": (1 - trust) * leads[0],
        "wary second lead": (1 - trust) * leads[1],
        "trusted prior odds": trust * before.clip(-8, 8) / 4,
        "likeness": trust * 4 * likeness,
        "first lead": trust * leads[0],
        "second lead": trust * leads[1],
        "learned odds": trust * odds.clip(-8, 8) / 4,
        "first learned lead": trust * learned_leads[0],
        "second learned lead": trust * learned_leads[1],
        "marginal": trust * marginal,
        "conflicts": conflicts,
        "conflicts of a runner-up": conflicts * (leads.min(axis=0) < 0),
    }


def _leads(evidence: Evidence, scores: np.ndarray, floor: float) -> np.ndarray:
    """Each pair's lead over the best other pair of its left record, and of its right one."""
    best = evidence.highest(scores, 2, floor)
    ends = evidence.left, evidence.right
    return np.stack(
        [scores - np.where(scores >= best[end, 0], best[end, 1], best[end, 0]) for end in ends]
    )


def _standout(evidence: Evidence, likeness: np.ndarray, leads: np.ndarray) -> float:
    """The logarithm of the share of the smaller table that has a clear partner."""
    lefts = evidence.records.lefts or 0
    clear = np.clip(5 * leads, 0, 1) * np.clip(likeness / 0.3 - 1, 0, 1)
    return float(np.log((clear.sum() + 1) / (min(lefts, evidence.records.size - lefts) + 4)))


def _first_labels(
    evidence: Evidence, likeness: np.ndarray, leads: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Which pairs are alike, and for which that is known.

    Pairs that are clearly each other's best are alike, and their competitors are not.
    """
    left, right = evidence.left, evidence.right
    is_best = leads >= 0
    mutual = is_best[0] & is_best[1]
    sureness = likeness + leads.min(axis=0)
    if not mutual.any():
        return mutual, mutual
    alike = mutual & (sureness >= max(np.quantile(sureness[mutual], 0.2), 0.3))
    is_taken = np.zeros(evidence.records.size, bool)
    is_taken[left[alike]] = is_taken[right[alike]] = True
    taken = np.stack([is_taken[left], is_taken[right]])
    # A record that has no partner yet may share one, if that is its own best and is like it.
    is_far = likeness < likeness[alike].sum() / max(alike.sum(), 1) - 0.45
    unlike = taken.all(axis=0) | (taken & (~is_best[::-1] | is_far)).any(axis=0)
    return alike, alike | unlike


def _marginals(evidence: Evidence, odds: np.ndarray, partners: Partners) -> np.ndarray:
    """By belief propagation, as if each record had one partner at most. Then the rest may share."""
    left, right, count = evidence.left, evidence.right, evidence.records.size
    weights = np.exp(odds.clip(-25, 20), dtype=float)
    right_free = np.ones(len(odds))

    def is_free(ends: np.ndarray, claims: np.ndarray) -> np.ndarray:
        return 1 / (1 + (np.bincount(ends, claims, count)[ends] - claims).clip(0))

    for _ in range(12):
        left_free = is_free(left, weights * right_free)
        right_free = is_free(right, weights * left_free)
    marginals = 1 - 1 / (1 + weights * left_free * right_free)
    is_taken = np.zeros(count, bool)
    is_taken[left[marginals > 0.5]] = is_taken[right[marginals > 0.5]] = True
    for ends in {"best": [left], "all_pairs": [left, right], "one_to_one": []}[partners]:
        shared = weights / (7 + np.bincount(ends, weights, count)[ends])
        marginals = np.where(is_taken[ends], marginals, np.maximum(marginals, shared))
    return marginals
