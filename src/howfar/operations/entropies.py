"""How spread out one distribution is."""

from collections import Counter
from collections.abc import Hashable, Iterable
from math import inf, log, nan
from typing import Any

import numpy as np

from howfar.items.columns import as_list
from howfar.items.missing import is_missing
from howfar.items.vectors import as_numbers
from howfar.measures import parameters


def entropy(counts: Any, base: float = 2) -> float:
    """Shannon's entropy of counts or probabilities, which are scaled to sum to 1.

    `base` is that of the logarithm, so the default gives bits. 0 log 0 counts 0. The result is NaN
    if there is nothing to scale.

    >>> import howfar as hf
    >>> hf.entropy([5, 5])
    1.0
    """
    parameters.number("base", base, "above 0, other than 1", lambda b: 0 < b < inf and b != 1)
    weights = as_numbers(counts).astype(np.float64)
    if weights.ndim != 1:
        raise ValueError(f"expected one list of counts, not an array of shape {weights.shape}")
    if (weights < 0).any():
        raise ValueError("counts and probabilities must not be negative")
    largest = weights.max(initial=0.0)
    if not 0 < largest < inf:
        return nan
    # Setting the largest apart keeps a nearly certain outcome's small entropy accurate.
    others = np.delete(weights, weights.argmax()) / largest
    others = others[others > 0]
    rest = others.sum()
    return float(np.log1p(rest) - (others * np.log(others)).sum() / (1 + rest)) / log(base)


def label_entropy(labels: Iterable[Hashable], base: float = 2) -> float:
    """The entropy of how often each label occurs. All missing values count as one label.

    `base` is that of the logarithm. The labels of a string are its letters.

    >>> import howfar as hf
    >>> hf.label_entropy(["cat", "dog", "dog", "cat"])
    1.0
    """
    listed = labels if isinstance(labels, str) else as_list(labels)
    counts = Counter(None if is_missing(label) else label for label in listed)
    return entropy(list(counts.values()), base)
