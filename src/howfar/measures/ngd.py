"""The normalized Google distance."""

from collections.abc import Callable
from functools import cache
from math import inf, nan
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from howfar.counts.corpus import Corpus, Postings
from howfar.counts.source import FromFunction, Source
from howfar.items.columns import as_list, only_column
from howfar.items.missing import is_missing
from howfar.items.packed import starts_of
from howfar.items.sparse import SparseRows
from howfar.measures import parameters
from howfar.measures.base import Metric
from howfar.runtime.locks import cached_property
from howfar.search.comparison import Comparison
from howfar.shapes.calls import Calls
from howfar.shapes.dense.scorer_loops import from_counts
from howfar.shapes.scorer import similarity_at
from howfar.shapes.sparse.comparison import SparseComparison, of_products
from howfar.simd.elementary import log1p
from howfar.simd.primitives import Array, Function, Lanes, where


class NGD(Metric, name="ngd"):
    """d = (log max(fa, fb) − log fab) / (log N − log min(fa, fb)), for counts of documents f

    `source` is a `Corpus`, a search service, or a function that counts the documents with all of a
    tuple of terms. N is `total`, or else the source's size. Terms that are never together give
    infinity, and a term that is nowhere gives NaN.

    >>> import howfar as hf
    >>> corpus = hf.Corpus(["horse rider", "horse", "rider", "boat"])
    >>> hf.NGD(corpus).distance("horse", "rider")
    1.0
    """

    compares = "terms"

    source: Corpus | Postings | Source | Callable[[tuple[str, ...]], float] | None = None
    total: float | None = None

    def __post_init__(self) -> None:
        if self.total is not None:
            parameters.number("total", self.total, "above 0", lambda total: 0 < total < inf)
        if callable(self.source):
            if self.total is None:
                raise ValueError("a function as the source needs total=, the number of documents")
        elif not isinstance(self.source, Corpus | Postings | Source | None):
            raise TypeError(
                "the source must be a Corpus, a search service or a function, "
                f"not {self.source!r:.40}. For documents, write NGD(Corpus(documents))"
            )

    @cached_property
    def _source(self) -> Corpus | Postings | Source:
        if self.source is None:
            raise ValueError("ngd needs a source of counts, as in NGD(Corpus(documents))")
        return FromFunction(self.source) if callable(self.source) else self.source

    def count(self, *terms: str) -> float:
        """How many documents hold all of the terms. Without terms, N.

        >>> import howfar as hf
        >>> corpus = hf.Corpus(["horse rider", "horse", "rider", "boat"])
        >>> hf.NGD(corpus).count("horse", "rider")
        1
        """
        return self.total if self.total and not terms else self._source.count(*terms)

    def detached(self, given: list[Any]) -> Metric:
        """The counts are fetched here, once."""
        sides = list(map(_as_terms, given))
        if isinstance(self._source, Corpus | Postings):
            terms = list({term for side in sides for term in side})
            return NGD(Postings(terms, *self._source.postings(terms)), self.total)
        known: dict[tuple[str, ...], float] = {}
        recorder = NGD(lambda terms: known.setdefault(terms, self.count(*terms)), self.count())
        comparison = recorder._compare(sides, False)
        comparison.score(*np.indices(comparison.shape).reshape(2, -1))
        return NGD(known.__getitem__, recorder.total)

    def _compare(self, given: list[Any], similarity: bool) -> Comparison:
        sides = list(map(_as_terms, given))
        if all(sides) and isinstance(self._source, Corpus | Postings):
            return self._in_corpus(self._source, sides, similarity)

        def score(a: str, b: str) -> float:
            fa = self.count(a) if a and b else 0
            if not (fa and (fb := self.count(b))):
                return nan
            return float(_from_counts(fa, fb, self.count(a, b), self.count(), similarity))

        calls = Calls(score, sides[0], sides[-1])
        calls.cost = 1e7  # a request, which the progress should count
        return calls

    def _in_corpus(
        self, corpus: Corpus | Postings, sides: list[list[str]], similarity: bool
    ) -> Comparison:
        postings, size = corpus.postings([term for side in sides for term in side])
        total = self.total or size
        _require_within(max(map(len, postings)), total)
        rows = []
        split = len(sides[0])
        parts = [postings] if len(sides) == 1 else [postings[:split], postings[split:]]
        for part in parts:
            starts = starts_of(list(map(len, part)))
            rows.append(SparseRows(starts, np.concatenate(part), np.ones(starts[-1]), size + 1))
        formula = of_products(_score(similarity), np.array([float(total)]), bounded=False)
        noted = list(map(formula.side, rows))
        return SparseComparison(noted[0], noted[-1], formula)


def ngd_from_counts(fa: ArrayLike, fb: ArrayLike, fab: ArrayLike, n: ArrayLike) -> Any:
    """NGD from counts of documents, as numbers or as arrays.

    `fa` have one term, `fb` the other and `fab` both, out of `n` in all.

    >>> import howfar as hf
    >>> hf.ngd_from_counts(46_700_000, 12_200_000, 2_630_000, 8_058_044_651)
    0.443...
    """
    distances = _from_counts(fa, fb, fab, n, similarity=False)
    return distances if distances.ndim else float(distances)


def _from_counts(fa: Any, fb: Any, fab: Any, n: Any, similarity: bool) -> np.ndarray:
    counts = np.stack(np.broadcast_arrays(fab, fa, fb, n), axis=-1).astype(np.float64)
    rows = counts.reshape(-1, 4)
    both, first, second, total = rows.T
    wrong = (both < 0) | (both > np.minimum(first, second))
    if wrong.any():
        raise ValueError(
            "the count of both terms must be from 0 to that of the rarer one, but fab, fa and fb "
            f"are {rows[wrong.argmax(), :3].tolist()}"
        )
    _require_within(np.maximum(first, second), total)
    scores = np.empty(len(rows))
    from_counts(_score(similarity))(rows, scores)
    return scores.reshape(counts.shape[:-1])


def _require_within(hits: Any, total: Any) -> None:
    if np.any(hits > total):
        raise ValueError(
            f"a term has {np.max(hits):,.0f} hits, but there are said to be only "
            f"{np.min(total):,.0f} documents. Give their true number as total="
        )


@cache
def _score(similarity: bool) -> Function:
    def score(both: Lanes, a: Lanes, b: Lanes, constants: Array) -> Lanes:
        fewer, more = where(a < b, a, b), where(a < b, b, a)
        # Ratios near 1 keep their digits this way.
        ratio = log1p((more - both) / both) / log1p((constants[0] - fewer) / fewer)
        distance = where(fewer > 0.0, where(both == more, 0.0, ratio), nan)
        return similarity_at(distance) if similarity else distance

    return score


def _as_terms(data: Any) -> list[str]:
    """A missing term becomes the empty one, which is nowhere."""
    terms = ["" if is_missing(term) else term for term in as_list(only_column(data))]
    for term in terms:
        if not isinstance(term, str):
            raise TypeError(f"search terms must be strings, not values like {term!r:.40}")
    return [term.strip() for term in terms]
