"""Each metric from its textbook definition, slowly, and sharing no code with howfar."""

from tests.oracle import sequences, vectors


def scores(metric, a, b):
    """The true distance and similarity, rounded to floats."""
    family = {"vectors": vectors, "sequences": sequences}[metric.compares]
    return tuple(map(float, family.scores(metric, a, b)))
