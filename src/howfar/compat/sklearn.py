"""scikit-learn's estimators under any metric. It also exports `pairwise_distances`."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy import sparse

from howfar.clustering.verbs import hdbscan, kmedoids, spanning_tree
from howfar.items.batches import taken
from howfar.items.columns import rereadable
from howfar.measures import catalogue
from howfar.measures.catalogue import MetricLike
from howfar.measures.parameters import whole_number
from howfar.operations.index import Index
from howfar.operations.matrix import pairwise
from howfar.operations.neighbors import nearest

try:
    from sklearn.base import (
        BaseEstimator,
        ClassNamePrefixFeaturesOutMixin,
        ClusterMixin,
        TransformerMixin,
    )
    from sklearn.utils import check_random_state
    from sklearn.utils.validation import check_is_fitted, validate_data

    from howfar.compat.sklearn_distances import pairwise_distances, workers_for
except ImportError:
    raise ImportError(
        "howfar.compat.sklearn needs scikit-learn 1.6 or later: pip install scikit-learn"
    ) from None

__all__ = ["HDBSCAN", "KMedoids", "NeighborsTransformer", "pairwise_distances"]

_USUAL_NEIGHBORS = 5
_UNDEFINED = 1e15
"""Stands for NaN in a graph. TSNE squares it in float32, so it cannot be much more."""


class _UnderAMetric(BaseEstimator):  # type: ignore[misc]
    """Vectors are checked as scikit-learn checks them. Other items are left to the metric."""

    metric: MetricLike
    n_jobs: int | None

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn. A metric never changes, so `metric__p` makes a new one.

        >>> from howfar.compat.sklearn import KMedoids
        >>> KMedoids(metric="minkowski").set_params(metric__p=3).metric.p
        3.0
        """
        nested = [name for name in params if name.startswith("metric__")]
        changes = {name.removeprefix("metric__"): params.pop(name) for name in nested}
        super().set_params(**params)
        if changes:
            metric = catalogue.resolve(self.metric)
            self.metric = catalogue.metric(metric.name, **metric.parameters() | changes)
        return self

    def _options(self) -> dict[str, Any]:
        return {"workers": workers_for(self.n_jobs), "progress": False}

    def _checked(self, X: Any, reset: bool, fewest: int = 1) -> Any:
        metric = catalogue.resolve(self.metric)
        if metric.compares != "vectors":
            return X
        finite = "allow-nan" if metric.name == "nan_euclidean" else True
        return validate_data(
            self,
            X,
            reset=reset,
            accept_sparse="csr",
            ensure_all_finite=finite,
            ensure_min_samples=fewest,
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.metric == "nan_euclidean"
        return tags


class NeighborsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _UnderAMetric):  # type: ignore[misc]
    """The sparse graph of neighbours that estimators take with `metric="precomputed"`.

    A row has the fitted items within `radius`, or else the `n_neighbors` nearest and one more, as
    scikit-learn counts an item as its own neighbour. They are in order of distance, zeros included.
    `metric` follows howfar's conventions, and the items may be of any kind that it compares.
    Where distances are undefined, as from a zero vector, a row is filled with items at 1e15.

    With `connected=True`, `fit_transform` gives a symmetric graph in one piece, as scikit-learn's
    HDBSCAN needs. Its clusters are exact if its `min_samples` is `n_neighbors`.
    `n_jobs` is the number of threads.

    >>> from howfar.compat.sklearn import NeighborsTransformer
    >>> NeighborsTransformer("levenshtein", n_neighbors=1).fit_transform(["a", "ab", "bbb"]).data
    array([0., 1., 0., 1., 0., 2.])
    """

    def __init__(
        self,
        metric: MetricLike = "euclidean",
        *,
        n_neighbors: int | None = None,
        radius: float | None = None,
        connected: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.metric = metric
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.connected = connected
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Indexes the items in `X`. `y` is ignored.

        >>> from howfar.compat.sklearn import NeighborsTransformer
        >>> NeighborsTransformer().fit([[0], [1], [5]]).n_samples_fit_
        3
        """
        if self.n_neighbors is not None and self.radius is not None:
            raise ValueError("give n_neighbors or radius, not both")
        if not (
            self.n_neighbors is None
            or (isinstance(self.n_neighbors, Integral) and self.n_neighbors > 0)
        ):
            raise ValueError(
                f"n_neighbors must be a whole number from 1 up, not {self.n_neighbors!r}"
            )
        self.index_ = Index(self._checked(X, reset=True), self.metric)
        self.n_samples_fit_ = self._n_features_out = len(self.index_)
        return self

    def transform(self, X: Any) -> Any:
        """The graph from each item in `X` to its neighbours among the fitted ones.

        >>> from howfar.compat.sklearn import NeighborsTransformer
        >>> NeighborsTransformer(radius=2).fit([[0], [1], [5]]).transform([[4]]).toarray()
        array([[0., 0., 1.]])
        """
        check_is_fitted(self)
        queries = self._checked(X, reset=False)
        options = self._options()
        if self.radius is None:
            k = min((self.n_neighbors or _USUAL_NEIGHBORS) + 1, self.n_samples_fit_)
            indices, distances = _filled(*self.index_.nearest(queries, k, **options))
            starts = np.arange(len(indices) + 1) * k
            shape = len(indices), self.n_samples_fit_
            return sparse.csr_matrix((distances.ravel(), indices.ravel(), starts), shape)
        pairs = self.index_.within(queries, max_distance=self.radius, **options)
        return _by_distance(pairs.to_sparse().tocoo())

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """The graph among the items in `X`, in one piece with `connected=True`. `y` is ignored.

        >>> from howfar.compat.sklearn import NeighborsTransformer
        >>> NeighborsTransformer(n_neighbors=1).fit_transform([[0], [1], [5]]).indices.tolist()
        [0, 1, 1, 0, 2, 1]
        """
        items = rereadable(X)
        graph = self.fit(items).transform(items)
        if not self.connected:
            return graph
        reach = min(self.n_neighbors or _USUAL_NEIGHBORS, self.n_samples_fit_)
        tree = spanning_tree(items, self.index_.metric, min_samples=reach, **self._options())
        return _connected(graph, tree.to_sparse())


def _filled(indices: np.ndarray, distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """scikit-learn refuses a whole graph if one row is short, or holds infinity."""
    for row in np.flatnonzero(~np.isfinite(distances).all(axis=1)):
        gaps = ~np.isfinite(distances[row])
        others = np.setdiff1d(np.arange(len(gaps)), indices[row, ~gaps])
        indices[row, gaps] = others[: gaps.sum()]
        distances[row, gaps] = distances[row, ~gaps].max(initial=_UNDEFINED)
    return indices, distances


def _by_distance(graph: Any) -> Any:
    """From coordinates to rows, each with its nearest first."""
    order = np.lexsort((graph.data, graph.row))
    starts = graph.row[order].searchsorted(np.arange(graph.shape[0] + 1))
    return sparse.csr_matrix((graph.data[order], graph.col[order], starts), graph.shape)


def _connected(graph: Any, tree: Any) -> Any:
    """The tree's edges are added. They weigh no less than their distances, which go first."""
    if (graph.data < 0).any():
        raise ValueError("connected=True needs distances from 0 up, and some here are negative")
    for edges in (graph, tree):
        edges.data = edges.data.clip(np.finfo(np.float32).tiny)  # SciPy takes 0 for no edge
    near = graph.maximum(graph.T)
    return _by_distance((near + (tree - tree.multiply(near != 0))).tocoo())


class HDBSCAN(ClusterMixin, _UnderAMetric):  # type: ignore[misc]
    """`howfar.hdbscan` as an estimator, with `labels_`, `probabilities_` and `linkage_`.

    `min_cluster_size` and `min_samples` are as there. `n_jobs` is the number of threads.

    >>> from howfar.compat.sklearn import HDBSCAN
    >>> HDBSCAN(2, metric="levenshtein").fit_predict(["cat", "cart", "dog", "dogs"])
    array([0, 0, 1, 1])
    """

    def __init__(
        self,
        min_cluster_size: int = 5,
        min_samples: int | None = None,
        *,
        metric: MetricLike = "euclidean",
        n_jobs: int | None = None,
    ) -> None:
        self.min_cluster_size = min_cluster_size
        self.min_samples = min_samples
        self.metric = metric
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Clusters the items in `X`. `y` is ignored.

        >>> from howfar.compat.sklearn import HDBSCAN
        >>> HDBSCAN(2).fit([[0], [1], [50], [51]]).labels_
        array([0, 0, 1, 1])
        """
        self.labels_, self.probabilities_, self.linkage_ = hdbscan(
            self._checked(X, reset=True, fewest=2),
            self.metric,
            min_cluster_size=self.min_cluster_size,
            min_samples=self.min_samples,
            **self._options(),
        )
        return self


class KMedoids(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, _UnderAMetric):  # type: ignore[misc]
    """`howfar.kmedoids` as an estimator, with `labels_`, `medoid_indices_` and `inertia_`.

    `n_clusters` is its `k`, and `random_state` its `seed` or a `RandomState`. `n_jobs` is the
    number of threads. `cluster_centers_` has the medoids themselves, and `transform` gives the
    distances to them.

    >>> from howfar.compat.sklearn import KMedoids
    >>> words = ["cat", "cart", "carts", "bird", "bard", "birds"]
    >>> KMedoids(2, metric="levenshtein").fit(words).predict(["third", "cars"])
    array([1, 0])
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: MetricLike = "euclidean",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Chooses medoids among the items in `X`. `y` is ignored.

        >>> from howfar.compat.sklearn import KMedoids
        >>> KMedoids(1).fit([[0], [1], [5]]).medoid_indices_
        array([1])
        """
        k = whole_number("n_clusters", self.n_clusters, 1)
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31)
        items = rereadable(self._checked(X, reset=True, fewest=k))
        metric = catalogue.resolve(self.metric)
        self.metric_ = metric.fit(items) if metric.needs_fit else metric
        self.labels_, self.medoid_indices_, self.inertia_ = kmedoids(
            items, self.metric_, k=k, seed=int(seed), **self._options()
        )
        self.cluster_centers_ = taken(metric.as_batch(items, []), self.medoid_indices_)
        self._n_features_out = k
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The nearest medoid of each item in `X`, or -1 if no distance is finite.

        >>> from howfar.compat.sklearn import KMedoids
        >>> KMedoids(2).fit([[0], [9]]).predict([[8], [1]])
        array([1, 0])
        """
        check_is_fitted(self)
        queries = self._checked(X, reset=False)
        found = nearest(queries, self.cluster_centers_, self.metric_, k=1, **self._options())
        return np.where(np.isfinite(found.scores), found.indices, -1)[:, 0]

    def transform(self, X: Any) -> np.ndarray:
        """The distance of each item in `X` to each medoid.

        >>> from howfar.compat.sklearn import KMedoids
        >>> KMedoids(2).fit([[0], [9]]).transform([[8]])
        array([[8., 1.]])
        """
        check_is_fitted(self)
        queries = self._checked(X, reset=False)
        return pairwise(queries, self.cluster_centers_, self.metric_, **self._options())
