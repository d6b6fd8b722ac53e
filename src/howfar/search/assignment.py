"""The pairs, each row and column in at most one, of the greatest total weight."""

from math import inf

import numpy as np

from howfar.items.sparse import SparseRows
from howfar.runtime.threads import check_for_stop
from howfar.search.found import ScoredPairs
from howfar.search.loops.assignment import Graph, Market, assign, auction

_PASSES_BEFORE_AN_AUCTION = 6
_WORTH_AN_AUCTION = 32  # edges for each row
# Each round's bids are so many times finer than those of the one before.
_FINER, _ROUNDS = 4, 12


def heaviest_matching(
    pairs: ScoredPairs, weights: np.ndarray, shape: tuple[int, int]
) -> ScoredPairs:
    """`pairs` are sorted by row, and then by column."""
    rows, columns = shape
    graph = Graph(pairs.left.searchsorted(np.arange(rows + 1)), pairs.left, pairs.right, weights)
    crowded = len(weights) > _WORTH_AN_AUCTION * max(shape)
    budget = _PASSES_BEFORE_AN_AUCTION * len(weights) if crowded else inf
    held = np.full(rows, -1)
    if not _assigned(graph, _market(np.zeros(columns)), held, budget):
        held = _after_an_auction(graph, shape)
    chosen = np.sort(held[held >= 0])
    return ScoredPairs(*(column[chosen] for column in pairs))


def _market(prices: np.ndarray) -> Market:
    size = len(prices)
    edges, touched = np.empty((2, size + 1), np.int64)
    return Market(np.full(size, -1), prices, np.full(size, inf), edges, touched)


def _assigned(graph: Graph, market: Market, held: np.ndarray, budget: float = inf) -> bool:
    heap = np.empty(len(graph.weights)), np.empty(len(graph.weights), np.int64)
    return assign(graph, market, *heap, held, float(budget), check_for_stop)


def _after_an_auction(graph: Graph, shape: tuple[int, int]) -> np.ndarray:
    """The chosen edges. The larger side bids, so that few columns are left with a stale price."""
    if shape[0] < shape[1]:
        transposed, edges = _transposed(graph, shape[1])
        held = _after_an_auction(transposed, shape[::-1])
        return edges[held[held >= 0]]
    market = _market(np.zeros(shape[1]))
    step = float(graph.weights.max()) / _FINER
    for _ in range(_ROUNDS):
        np.maximum(market.prices - 2 * step, 0, out=market.prices)
        step /= _FINER
        auction(graph, market, step, check_for_stop)
    held = np.full(shape[0], -1)
    _assigned(graph, market, held)
    if not market.prices[market.owners < 0].any():
        return held

    # The matching is optimal only if no free column has a price. So the sides swap: free columns
    # look for a row, whose price is its present gain.
    transposed, edges = _transposed(graph, shape[1])
    places = np.empty_like(edges)
    places[edges] = np.arange(len(edges))
    gains = graph.weights[held] - market.prices[graph.columns[held]]
    reverse = _market(np.where(held >= 0, gains.clip(0), 0.0))
    reverse.owners[:] = np.where(held >= 0, places[held], -1)
    held = np.where(market.owners >= 0, places[market.owners], -1)
    _assigned(transposed, reverse, held)
    return edges[held[held >= 0]]


def _transposed(graph: Graph, columns: int) -> tuple[Graph, np.ndarray]:
    """With the place that each edge had."""
    numbered = SparseRows(graph.starts, graph.columns, np.arange(len(graph.columns)), columns)
    transposed = numbered.transposed()
    edges = transposed.values
    return Graph(
        transposed.starts, transposed.entry_rows(), transposed.indices, graph.weights[edges]
    ), edges
