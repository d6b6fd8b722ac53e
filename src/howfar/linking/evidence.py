"""The candidate pairs of one table or two, with their features, and what is learned from them."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import scipy

from howfar.linking import loops, prior
from howfar.linking.candidates import candidates, distinct
from howfar.linking.features import COSINE, IDENTICAL, OF_A_COLUMN, OF_ROWS, Features
from howfar.linking.lexicon import Lexicon
from howfar.linking.records import Records, as_records
from howfar.linking.regression import logistic_weights
from howfar.runtime.blas import one_blas_thread
from howfar.runtime.progress import Meter
from howfar.runtime.threads import Run

_MOST_LEARNED_FROM = 30_000
_WEIGHT_OF_A_DECISION = 25.0
"""A pair whose label is only guessed weighs 1."""
_FEWEST_BYTES = 12


class Tables(NamedTuple):
    """One table or two. Their rows are numbered through."""

    texts: list[dict[Any, pl.Series]]
    chosen: bool
    """Whether the user has named the columns."""
    blocks: np.ndarray


class Decisions(NamedTuple):
    """Pairs of rows, or of records, that a person has judged."""

    left: np.ndarray
    right: np.ndarray
    same: np.ndarray

    @classmethod
    def of(cls, given: Iterable[Any] | None, shape: tuple[int, int]) -> Decisions:
        triples = [] if given is None else [tuple(each) for each in given]
        for triple in triples:
            if len(triple) != 3 or triple[2] not in (True, False):
                raise TypeError(
                    f"a decision is (row, other row, True or False), not {triple!r:.60}"
                )
            for row, count in zip(triple, shape, strict=False):
                if not isinstance(row, int | np.integer) or not 0 <= row < count:
                    raise ValueError(
                        f"a decision names the row {row!r:.40}, but there are {count:,} rows"
                    )
        left, right, same = np.array(triples, np.int64).reshape(-1, 3).T
        return cls(left, right, same > 0)


class ContradictionError(ValueError):
    def __init__(self, left: int, right: int, why: str) -> None:
        super().__init__(f"the decisions contradict each other: rows {left} and {right} {why}")
        self.rows, self.why = (left, right), why

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (*self.rows, self.why)


class Evidence:
    def __init__(
        self, tables: Tables, decisions: Decisions, apart: np.ndarray, run: Run, meter: Meter
    ) -> None:
        """Rows that differ in `apart` are never one record. It advances the meter by 80."""
        self._run = run = run.quietly()
        decided = np.concatenate(decisions[:2])
        apart = apart.copy()
        apart[decided] = apart.max(initial=0) + 1 + decided
        self.records = records = as_records(*tables, apart, run)
        meter.advance(25)
        self._lexicon = Lexicon(records, run) if records.columns else None
        self.left = self.right = np.empty(0, np.int64)
        self.features = np.empty((len(OF_ROWS) + OF_A_COLUMN * len(records.columns), 0), np.float32)
        self._room = self.features
        self.credibility = (records.size / (records.size + 50)) ** 2
        """How much the table's own labels count. A handful of rows must not overturn the prior."""
        self.forget()
        self.is_uninformative = self._are_uninformative(records)
        if records.lefts is None:
            records.blocks[self.is_uninformative] = -1
        if self._lexicon:
            meter.advance(15)
            pairs = candidates(records, self._lexicon, run)
            meter.advance(15)
            self.include(*pairs)
        meter.advance(25 if self._lexicon else 55)
        ends = np.sort([records.of_row[decisions.left], records.of_row[decisions.right]], axis=0)
        self.decisions = Decisions(ends[0], ends[1], decisions.same)
        self.decided = self.include(*ends)

    def forget(self) -> None:
        """Sets the weights back to the prior's."""
        self.weights = self._prior = np.zeros(len(self.features))
        self.weights[: len(OF_ROWS)] = [prior.OF_PAIRS[name] for name in OF_ROWS]

    def _are_uninformative(self, records: Records) -> np.ndarray:
        """Records with nothing, or with one short value where others have much more."""
        if (lexicon := self._lexicon) is None:
            return np.ones(records.size, bool)
        flags = np.count_nonzero(lexicon.cells, axis=1) <= 1
        cells = lexicon.cells[flags]
        information = (cells > 0) @ lexicon.information
        sizes = lexicon.sizes[cells] @ np.where(lexicon.is_text, 1, 2)
        flags[flags] = (sizes < _FEWEST_BYTES) & (information < 0.7 * lexicon.usual_information)
        return flags

    def places(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Where these pairs of records are among the candidates, or -1."""
        if not (len(left) and len(self.left)):
            return np.full(len(left), -1)
        known, wanted = self.left << 32 | self.right, left << 32 | right
        order = np.argsort(known, kind="stable")
        found = order[np.minimum(known[order].searchsorted(wanted), len(known) - 1)]
        return np.where(known[found] == wanted, found, -1)

    def include(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Makes these pairs candidates, and gives their places."""
        if not len(left):
            return left
        places = self.places(left, right)
        keys = (left << 32 | right)[places < 0]
        new = distinct(keys)
        places[places < 0] = len(self.left) + new.searchsorted(keys)
        left, right = new >> 32, new & 0xFFFFFFFF
        old, count = len(self.left), len(self.left) + len(new)
        if count > self._room.shape[1]:
            # Room that is not touched costs nothing, and spares a copy when more pairs come.
            self._room = np.zeros((len(self._room), 2 * count), np.float32)
            self._room[:, :old] = self.features
        self.features = self._room[:, :count]
        if self._lexicon:
            Features(self._lexicon).of_pairs(left, right, self.features[:, old:], self._run)
        others = self.records.other_cells
        self.features[IDENTICAL, old:] *= others[left] == others[right]
        self.left, self.right = np.append(self.left, left), np.append(self.right, right)
        return places

    def odds(self) -> np.ndarray:
        """The candidates' log odds, by what has been learned so far."""
        return _weighed(self.weights, self.features)

    def likeness(self, trust: float) -> np.ndarray:
        """From 0 to 1, before anything is learned: the cosine, and so much of the prior's view."""
        prior_view = scipy.special.expit(_weighed(self._prior, self.features) / 3 + 0.5)
        blend = (1 - trust) * self.features[COSINE] + trust * prior_view
        return np.where(self.are_identical, np.float32(1), blend)

    @property
    def are_identical(self) -> np.ndarray:
        return (self.features[IDENTICAL] > 0) & ~self.is_uninformative[self.left]

    def learn(self, labels: np.ndarray, known: np.ndarray | bool = True) -> None:
        """Fits the weights to the pairs whose labels are `known`, and to the decisions."""
        # Unlike pairs are many and teach little, so a sample stands for them.
        chances = np.minimum(labels + 2 * self.features[COSINE] ** 3 + 0.02, 1) * known
        chances *= min(1, _MOST_LEARNED_FROM / max(chances.sum(), 1))
        sample = np.flatnonzero(np.random.default_rng(0).random(len(labels)) < chances)
        sample = sample[~np.isin(sample, self.decided)]
        labels = np.append(labels[sample], self.decisions.same).astype(float)
        counts = np.append(1 / chances[sample], np.full(len(self.decided), _WEIGHT_OF_A_DECISION))
        penalties = np.ones(len(self.weights))
        penalties[OF_ROWS.index("constant")] = 0.1
        with one_blas_thread():
            self.weights = logistic_weights(
                self.features[:, np.append(sample, self.decided)],
                labels,
                self.credibility * counts,
                self._prior,
                penalties,
            )

    def settled(self, probabilities: np.ndarray) -> np.ndarray:
        """Only equal records and a person's word are certain."""
        probabilities = np.where(
            self.are_identical, 1.0, np.minimum(probabilities, 0.9999, dtype=float)
        )
        probabilities[self.decided] = self.decisions.same
        return probabilities

    def highest(self, scores: np.ndarray, count: int, floor: float) -> np.ndarray:
        """So many of each record's best scores."""
        best = np.full((self.records.size, count), floor, np.float32)
        for ends in (self.left, self.right):
            loops.keep_highest(ends, scores.astype(np.float32, copy=False), best)
        return best

    def shares(self, left: np.ndarray, right: np.ndarray) -> dict[Any, np.ndarray]:
        """Each column's share of these pairs' evidence. It is negative where it speaks against."""
        actual, agreeing, differing = self._what_if(left, right)
        effects = actual - (agreeing + differing) / 2
        effects /= np.abs(effects).sum(axis=0) + 1e-9
        return self._by_name(effects, np.zeros(len(left)))

    def importance(self, left: np.ndarray, right: np.ndarray) -> dict[Any, float]:
        """What share each column has in telling these pairs from others."""
        step = len(left) // 2000 + 1
        _, agreeing, differing = self._what_if(left[::step], right[::step])
        effects = (agreeing - differing).sum(axis=1).clip(0)
        return self._by_name((effects / (effects.sum() or 1)).tolist(), 0.0)

    def _by_name(self, values: Any, otherwise: Any) -> dict[Any, Any]:
        names = (column.name for column in self.records.columns)
        return dict.fromkeys(self.records.kinds, otherwise) | dict(zip(names, values, strict=True))

    def _what_if(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The log odds as they are, if each column agreed, and if it had quite another value."""
        odds = np.zeros((3, len(self.records.columns), len(left)))
        if (lexicon := self._lexicon) is None:
            return odds
        features = Features(lexicon)
        a, b = lexicon.cells[left], lexicon.cells[right]
        odds[:] = _weighed(self.weights, features.of_cells(a, b))
        for column, (first, stop) in enumerate(pairwise(lexicon.firsts)):
            count = stop - first
            both = np.flatnonzero((a[:, column] > 0) & (b[:, column] > 0))
            own, other = a[both], b[both]
            remote = first + (own[:, column] - first + count // 2) % count
            for case, values in (1, own[:, column]), (2, remote):
                other[:, column] = values
                odds[case, column, both] = _weighed(self.weights, features.of_cells(own, other))
        return odds


def _weighed(weights: np.ndarray, features: np.ndarray) -> np.ndarray:
    with one_blas_thread():
        return weights.astype(np.float32) @ features
