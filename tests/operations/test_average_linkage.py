import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage

import howfar as hf


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("limit", [0.0, 0.05, 0.2, 0.45, 2])
def test_groups_are_scipys(seed, limit):
    chance = np.random.default_rng(seed)
    points = chance.random((120, 2))[chance.integers(120, size=200)]
    expected = fcluster(linkage(points, "average"), limit, "distance")
    found = hf.groups(points, max_distance=limit, linkage="average")
    np.testing.assert_array_equal(found[:, None] == found, expected[:, None] == expected)


def test_keys_missing_items_and_similarities():
    words = ["cart", "card", "hard", None, None, "cart", "card"]
    found = hf.groups(
        words, "levenshtein", min_similarity=0.75, linkage="average", by=list("aaaaaab")
    )
    assert found.tolist() in ([0, 0, 1, 2, 3, 0, 4], [0, 1, 1, 2, 3, 0, 4])
    with pytest.raises(ValueError, match="symmetric"):
        hf.groups(words, hf.Tversky(1, 0), min_similarity=0.5, linkage="average")
