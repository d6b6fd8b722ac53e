"""Each metric from its textbook definition, slowly, and sharing no code with howfar."""

from tests.oracle import grids, information, sequences, sets, vectors


def scores(metric, a, b, fitted_on=None):
    """The true distance and similarity, rounded to floats."""
    true_scores = {
        "vectors": vectors.scores,
        "sequences": sequences.scores,
        "sets": sets.scores,
        "indicators": sets.indicator_scores,
        "texts": lambda metric, a, b: sets.tfidf_scores(fitted_on, a, b),
        "values": lambda metric, a, b: ("nan",) * 2 if None in (a, b) else (a != b, a == b),
        **dict.fromkeys(["series", "samples", "sets of points"], grids.series_scores),
        "mixed rows": lambda metric, a, b: grids.gower_scores(metric, a, b, fitted_on),
        "ratings": vectors.rating_scores,
        "files": information.compression_scores,
        "terms": information.hit_scores,
    }[metric.compares]
    return tuple(map(float, true_scores(metric, a, b)))
