"""Every metric of the registry, with parameters that take other paths, and data for it."""

import random
from functools import partial
from math import inf

import numpy as np
import pytest

import howfar as hf

WEIGHTS = "one for each column"
WORDS = ["red", "green", "apple", "big", "pear", "tree", "york", "new", "rare"]
_chance = random.Random(0)
DOCUMENTS = [" ".join(_chance.choices(WORDS, range(9, 0, -1), k=n % 7)) for n in range(300)]
CORPUS = hf.Corpus(DOCUMENTS)
BOUNDED = """
    cosine correlation spearman tanimoto soft_dice jensenshannon jaro jaro_winkler token_sort
    token_set partial_ratio wratio jaccard dice overlap tversky rogerstanimoto russellrao
    sokalsneath yule exact tfidf_cosine adjusted_cosine ncd gower
""".split()  # noqa: SIM905
VARIANTS = {
    "minkowski": [
        {"p": 3},
        {"p": 0.5, "weights": WEIGHTS},
        {"p": 2.7, "weights": WEIGHTS},
        {"p": 2, "weights": WEIGHTS},
        {"p": 200},
        {"p": inf, "weights": WEIGHTS},
    ],
    "jaro_winkler": [{}, {"prefix_weight": 0.25, "boost_threshold": 0}],
    "weighted_edit": [
        {"insert": 2, "delete": 2, "substitute": 3},
        {"insert": {"a": 0.5}, "substitute": {("a", "b"): 0.25, ("b", "a"): 3, ("中", " "): 0.75}},
    ],
    "smith_waterman": [{"match": 2, "gap_open": 3}],
    "dtw": [{"window": 6}],
    "wasserstein": [{}, {"positions": [3, 0, 1, 7.5, -2, 9, 10, 11, 12, 20, 21, 21, 40]}],
    "gower": [{"weights": [1, 2, 0.5, 0, 1]}],
    "tversky": [{"alpha": 0.3, "beta": 0.3}, {"alpha": 0.9, "beta": 0}],
    "adjusted_cosine": [{}, {"shrinkage": 2.5}],
    "ncd": [{}, {"symmetric": False}, {"compressor": "zstd"}],
    "ngd": [{"source": CORPUS}],
    "kernel": [
        {"kernel": "rbf"},
        {"kernel": "laplacian", "gamma": 0.1},
        {"kernel": "polynomial"},
        {"kernel": "polynomial", "degree": 2, "coef0": 0},
        {"kernel": "linear"},
    ],
}


class Specimen:
    def __init__(self, name, parameters):
        self.name, self.parameters = name, parameters
        self._make = hf.Fold if name == "fold" else partial(hf.metric, name)
        self.compares = "vectors" if name == "fold" else hf.metric(name).compares

    def __str__(self):
        if self.name == "fold":
            return self.name
        return "-".join([self.name, *(str(value)[:10] for value in self.parameters.values())])

    def metric_for(self, items):
        parameters = dict(self.parameters)
        if parameters.get("weights") == WEIGHTS:
            parameters["weights"] = np.arange(1, len(items[0]) + 1) % 4 * 0.75
        return self._make(**parameters).fit(items)

    def items(self, count, seed=0):
        """A collection with ties, repeats and undefined items, which make searches hard."""
        chance = np.random.default_rng(seed)
        if self.compares == "vectors":
            return self.suited(awkward_vectors(count, chance))
        if self.compares == "indicators":
            rows = awkward_vectors(count, chance)
            return np.where(np.isnan(rows), np.nan, rows > 0.3)
        if self.compares == "ratings":
            return chance.choice([0, 1, 2.5, 5, np.nan, np.nan, np.nan], (count, 13))
        if "positions" in self.parameters:
            return abs(awkward_vectors(count, chance))
        if self.compares in ("series", "samples", "sets of points"):
            return awkward_series(count, chance, 1 if self.name in ("dtw", "wasserstein") else 2)
        if self.compares == "mixed rows":
            return awkward_rows(count, random.Random(seed))
        if self.compares == "terms":
            return [" ".join(chance.choice(WORDS, n % 4)) or None for n in range(1, count + 1)]
        return awkward_strings(count, random.Random(seed), one_length=self.name == "hamming")

    def suited(self, rows):
        """The vectors, moved to where the metric is defined."""
        if self.name == "haversine":
            return np.clip(rows[:, 4:6] * 40, -90, 90) * np.array([1, 2.5], rows.dtype)
        return abs(rows) if self.name in ("jensenshannon", "kl_divergence") else rows

    def undefined_item(self):
        special = {"haversine": np.array([0, np.nan]), "nan_euclidean": np.full(13, np.nan)}
        if "positions" in self.parameters:
            return np.zeros(13)
        if self.name in special:
            return special[self.name]
        undefined = {"vectors": np.array([*range(12), np.nan]), "ratings": np.full(13, np.nan)}
        return (undefined | {"indicators": np.array([1] * 12 + [np.nan])}).get(self.compares)


def is_bounded(metric):
    """Whether its distances have an upper bound, which makes their accuracy absolute."""
    name = getattr(metric, "name", None)
    if name == "kernel":
        return metric.kernel in ("rbf", "laplacian")
    if name == "wasserstein":
        return metric.positions is not None
    return name in BOUNDED or name == "inner_product"  # of vectors that are a few units long


def awkward_vectors(count, chance):
    rows = chance.normal(size=(count, 13))
    rows[::3] = chance.integers(-1, 2, rows[::3].shape)
    rows[1::10] = np.arange(13) / 4
    rows[2::25] = np.arange(13) / 4 + chance.normal(size=rows[2::25].shape) * 1e-9
    rows[4::50] = 0
    rows[7::50, 5] = np.nan
    return rows


def awkward_series(count, chance, channels):
    items = [chance.normal(size=(chance.integers(1, 22), channels)) for _ in range(count)]
    items[::3] = [item.round() for item in items[::3]]
    items[1::10] = [np.arange(12.0 * channels).reshape(12, channels) / 4 for _ in items[1::10]]
    for item in items[7::50]:
        item[-1] = np.nan
    return [item.ravel() for item in items] if channels == 1 else items


def awkward_rows(count, chance):
    def row():
        cells = (
            chance.random() * 1e5,
            chance.choice("abc"),
            chance.randint(0, 3),
            chance.random(),
            7,
        )
        return tuple(None if chance.random() < 0.15 else cell for cell in cells)

    return [
        None if n % 50 == 7 else (0.5, "a", 1, 0, 7) if n % 10 == 1 else row() for n in range(count)
    ]


ODD_LETTERS = "ab 中𠮷\u0301\0\ud800"


def text(length, chance, letters=ODD_LETTERS):
    return "".join(chance.choices(letters, k=length))


def mistyped(original, chance, letters=ODD_LETTERS, edits=4):
    result = list(original)
    for _ in range(chance.randint(0, edits)):
        at = chance.randint(0, len(result))
        part = result[at : at + 3]
        result[at : at + 3] = chance.choice(
            [part[1:], [chance.choice(letters), *part], part[1::-1] + part[2:], part[::-2]]
        )
    return "".join(result)


def awkward_strings(count, chance, one_length):
    stems = [text(length, random.Random(length)) for length in (0, 3, 5, 8, 9, 12, 17, 33)]
    texts = [mistyped(chance.choice(stems), chance) for _ in range(count)]
    texts = [each.ljust(20)[:20] for each in texts] if one_length else texts
    return [None if n % 50 == 7 else each for n, each in enumerate(texts)]


SPECIMENS = [Specimen(name, chosen) for name in hf.metrics() for chosen in VARIANTS.get(name, [{}])]
SPECIMENS += [Specimen("fold", {"term": lambda x, y: np.log1p(abs(x - y)) * (1 if x > y else 2)})]

# One metric of each shape. The others take the same paths, and are left to `make test-all`.
ONE_OF_EACH = "euclidean cosine levenshtein jaccard tfidf_cosine dtw fold".split()  # noqa: SIM905


def _each(specimens, quick=ONE_OF_EACH):
    def case(specimen):
        # One worker takes all of a metric's tests, so that no two compile the same kernels.
        marks = [pytest.mark.xdist_group(specimen.name)]
        marks += [] if quick is None or specimen.name in quick else [pytest.mark.slow]
        return pytest.param(specimen, id=str(specimen), marks=marks)

    return pytest.mark.parametrize("specimen", list(map(case, specimens)))


every_metric = _each(SPECIMENS)
every_metric_in_quick_runs_too = _each(SPECIMENS, quick=None)
every_symmetric_metric = _each(
    [each for each in SPECIMENS if each.metric_for(each.items(30)).symmetric]
)
every_vector_metric = _each([each for each in SPECIMENS if each.compares == "vectors"])
every_sequence_metric = _each([each for each in SPECIMENS if each.compares == "sequences"])
every_set_metric = _each([each for each in SPECIMENS if each.compares == "sets"])
both_units = pytest.mark.parametrize("similarity", [False, True], ids=["distance", "similarity"])


each_sketch = pytest.mark.parametrize(
    "filters", ["words", "bytes", "projected words", "projected bytes"], indirect=True
)


def damaged(content, chance):
    """A file's bytes, cut short or changed in one place."""
    at = chance.choice(
        [
            chance.randrange(len(content)),
            len(content) - chance.randrange(1, min(1500, len(content))),
        ]
    )
    span = chance.choice([1, 1, 8, 4096])
    return chance.choice(
        [
            content[:at],
            content[:at] + content[at + span :],
            content[:at] + bytes([content[at] ^ 1 << chance.randrange(8)]) + content[at + 1 :],
            content[:at] + bytes(span) + content[at + span :],
            content[:at] + chance.randbytes(span) + content[at + span :],
        ]
    )
