"""Clustering by the definitions, from a full matrix."""

from itertools import combinations

import numpy as np


def spanning_tree(distances, min_samples=1):
    """Kruskal's method. It gives (left, right, weight) for each edge, by position."""
    weights = np.where(np.isnan(distances), np.inf, distances)
    np.fill_diagonal(weights, -np.inf)
    cores = np.sort(weights, axis=1)[:, min_samples - 1]
    weights = np.maximum(weights, np.maximum.outer(cores, cores))
    components, tree = np.arange(len(weights)), []
    for weight, i, j in sorted((weights[i, j], i, j) for i, j in combinations(components, 2)):
        if np.isfinite(weight) and components[i] != components[j]:
            components[components == components[j]] = components[i]
            tree.append((i, j, weight))
    return sorted(tree)


def silhouettes(distances, labels):
    def mean(item, label):
        others = [j for j in np.flatnonzero(labels == label) if j != item]
        defined = [d for d in distances[item, others] if d == d]
        return sum(defined) / len(defined) if defined else np.nan

    def silhouette(item, label):
        others = [b for other in set(labels) - {label, -1} if (b := mean(item, other)) == b]
        if label == -1 or not others:
            return np.nan
        a, b = mean(item, label), min(others)
        if a == b or np.count_nonzero(labels == label) == 1:
            return 0.0
        return np.sign(b - a) if np.isinf(b - a) else (b - a) / np.maximum(abs(a), abs(b))

    return np.array([silhouette(item, label) for item, label in enumerate(labels)])


def cost_after_the_best_swap(distances, medoids):
    return min(
        np.minimum(distances[np.delete(medoids, n)].min(axis=0, initial=np.inf), distances)
        .sum(axis=1)
        .min()
        for n in range(len(medoids))
    )
