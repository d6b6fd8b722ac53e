"""Every metric of the registry, with parameters that take other paths, and data for it."""

from functools import partial
from math import inf

import numpy as np
import pytest

import howfar as hf

WEIGHTS = "one for each column"
VARIANTS = {
    "minkowski": [
        {"p": 3},
        {"p": 0.5, "weights": WEIGHTS},
        {"p": 2.7, "weights": WEIGHTS},
        {"p": 2, "weights": WEIGHTS},
        {"p": 200},
        {"p": inf, "weights": WEIGHTS},
    ],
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
        self.compares = hf.metric(name).compares

    def __str__(self):
        return "-".join([self.name, *(str(value)[:10] for value in self.parameters.values())])

    def metric_for(self, items):
        parameters = dict(self.parameters)
        if parameters.get("weights") == WEIGHTS:
            parameters["weights"] = np.arange(1, len(items[0]) + 1) % 4 * 0.75
        return hf.metric(self.name, **parameters).fit(items)

    def items(self, count, seed=0):
        """A collection with ties, repeats and undefined items, which make searches hard."""
        return awkward_vectors(count, np.random.default_rng(seed))

    def undefined_item(self):
        return np.array([*range(12), np.nan])


def awkward_vectors(count, random):
    rows = random.normal(size=(count, 13))
    rows[::3] = random.integers(-1, 2, rows[::3].shape)
    rows[1::10] = np.arange(13) / 4
    rows[2::25] = np.arange(13) / 4 + random.normal(size=rows[2::25].shape) * 1e-9
    rows[4::50] = 0
    rows[7::50, 5] = np.nan
    return rows


SPECIMENS = [Specimen(name, chosen) for name in hf.metrics() for chosen in VARIANTS.get(name, [{}])]

_each = partial(pytest.mark.parametrize, "specimen", ids=str)
every_metric = _each(SPECIMENS)
every_vector_metric = _each([each for each in SPECIMENS if each.compares == "vectors"])
both_units = pytest.mark.parametrize("similarity", [False, True], ids=["distance", "similarity"])
