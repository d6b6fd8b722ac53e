"""Fits the weights that `dedupe` and `link` start from, and writes them into the package.

Sources that are named as arguments are left out, to see how the weights do on unseen data.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.linking_sets import Known, every_set
from howfar.linking import pairing, prior, tables
from howfar.linking.evidence import Decisions, Evidence, Tables
from howfar.linking.features import COSINE, OF_ROWS
from howfar.linking.regression import logistic_weights
from howfar.runtime.progress import Meter
from howfar.runtime.threads import Run

SAY = {"": 3.0, "tiny": 0.08, "distinct": 2.0}
"""How much a set of each variant counts, where that is not 1."""
EITHER_WAY = "constant", "have codes", "columns", "word added"
AGAINST = [
    name for name in OF_ROWS if name.endswith(("conflict", "conflicts", "replaced", "swapped"))
]


class Sample:
    """Some of a set's candidate pairs, which stand for all."""

    def __init__(self, known: Known) -> None:
        frames, rows = list(map(tables.frame_of, known.inputs)), sum(map(len, known.tables))
        zeros = np.zeros(rows, np.int64)
        given = Tables(tables.compared_texts(frames, None, None), False, zeros)
        self.known = known
        self.evidence = Evidence(given, Decisions.of(None, (0, 0)), zeros, Run(), Meter(100, False))
        labels = self._labels()
        alike, size = np.count_nonzero(labels), self.evidence.records.size
        others = np.clip(3 * self.evidence.features[COSINE] ** 2 + 0.02, 0, 1) * ~labels
        chances = np.where(
            labels, min(1, 3000 / max(alike, 1)), others * min(1, 6000 / max(others.sum(), 1))
        )
        self.chosen = np.flatnonzero(np.random.default_rng(0).random(len(labels)) < chances)
        self.labels = labels[self.chosen]
        scale = max(alike, size / 4 if known.variant else 1, 1)
        self.counts = 300 * SAY.get(known.variant, 1) / scale / chances[self.chosen]

    def _labels(self) -> np.ndarray:
        known, evidence, of_row = self.known, self.evidence, self.evidence.records.of_row
        if known.pairs:
            left, right = np.array(list(known.pairs)).T
            true = of_row[left] << 32 | of_row[right + len(known.tables[0])]
            return np.isin(evidence.left << 32 | evidence.right, true)
        entities = np.zeros(evidence.records.size, np.int64)
        entities[of_row] = np.concatenate([table["entity"] for table in known.tables])
        return entities[evidence.left] == entities[evidence.right]


def fitted(
    samples: list[Sample], features: list[np.ndarray], pull: np.ndarray, miss: float = 1
) -> np.ndarray:
    labels, counts = (
        np.concatenate([getattr(s, name) for s in samples]) for name in ("labels", "counts")
    )
    counts = counts * np.where(labels, miss, 1)
    return logistic_weights(
        np.hstack(features, dtype=np.float32), labels * 1.0, counts, 0 * pull, pull
    )


def of_pairs(samples: list[Sample]) -> dict[str, float]:
    """Each source has a constant of its own, so that the weights rank the pairs within a table."""
    sources, features = sorted({sample.known.source for sample in samples}), []
    for sample in samples:
        own = (np.array(sources) == sample.known.source)[:, None].repeat(len(sample.chosen), axis=1)
        features.append(np.vstack([sample.evidence.features[: len(OF_ROWS), sample.chosen], own]))
    pull = np.r_[0.01, np.full(len(OF_ROWS) - 1 + len(sources), 3.0)]
    # A weight of the wrong sign only cancels another on these sets, and would mislead elsewhere.
    signs = np.zeros(len(pull))
    signs[: len(OF_ROWS)] = [
        0 if name in EITHER_WAY else -1 if name in AGAINST else 1 for name in OF_ROWS
    ]
    while (against := (weights := fitted(samples, features, pull)) * signs).min() < -0.005:
        pull[against.argmin()] = 1e9
    return dict(zip(OF_ROWS, (weights.round(2) + 0.0).tolist(), strict=False))


def of_rivals(samples: list[Sample], partners: pairing.Partners) -> dict[str, float]:
    samples, features = [sample for sample in samples if sample.known.job == partners], []
    for sample in samples:
        sample.evidence.forget()
        standing = pairing.standing_of(sample.evidence, partners)
        features.append(np.stack([values[sample.chosen] for values in standing.values()]))
    # F1 is best at a cut under a half, so a missed pair costs more than a wrong one.
    weights = fitted(samples, features, np.full(len(standing), 2.0), miss=1.8)
    return dict(zip(standing, weights.round(2).tolist(), strict=True))


def _spelled(weights: dict[str, float], indent: str) -> str:
    lines = "".join(f'{indent}    "{name}": {weight},\n' for name, weight in weights.items())
    return f"{{\n{lines}{indent}}}"


def main() -> None:
    sets = (known for known in every_set() if known.source not in sys.argv[1:])
    samples = [sample for sample in map(Sample, sets) if len(sample.chosen)]
    prior.OF_PAIRS = of_pairs(samples)
    rivals = "".join(
        f'    "{partners}": {_spelled(of_rivals(samples, partners), "    ")},\n'
        for partners in ("best", "one_to_one", "all_pairs")
    )
    Path(prior.__file__).write_text(
        f'"""{prior.__doc__}"""\n\nOF_PAIRS = {_spelled(prior.OF_PAIRS, "")}\n'
        f"\nOF_RIVALS = {{\n{rivals}}}\n"
    )


if __name__ == "__main__":
    main()
