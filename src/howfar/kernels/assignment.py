"""The matching of greatest total weight, by shortest augmenting paths.

A path never leaves its connected component, and nothing outside it is touched, so the work follows
the components' sizes. SciPy's solvers would need a dense matrix, or a call for each component.
"""

from math import inf
from typing import Any, NamedTuple

from howfar.kernels.jit import Kernel
from howfar.kernels.reducers import is_worse, replace_worst
from howfar.kernels.sequences.workspace import spend
from howfar.kernels.simd import Array, get, put


class Graph(NamedTuple):
    """Each edge's row, column and weight. A row's edges are together."""

    starts: Array
    rows: Array
    columns: Array
    weights: Array


class Market(NamedTuple):
    """A number for each column."""

    owners: Array
    """The edge that matches it, or -1."""
    prices: Array
    """Each row holds the column that is worth most to it at these prices, which start at 0."""
    losses: Array
    """How much the best path found so far loses on its way here. Infinite between searches."""
    edges: Array
    """That path's last edge."""
    touched: Array


def _push(keys: Array, columns: Array, hole: int, key: float, column: int) -> None:
    while hole and is_worse(key, column, get(keys, hole - 1 >> 1), get(columns, hole - 1 >> 1)):
        put(keys, hole, get(keys, hole - 1 >> 1))
        put(columns, hole, get(columns, hole - 1 >> 1))
        hole = hole - 1 >> 1
    put(keys, hole, key)
    put(columns, hole, column)


def _cheapest_path(graph: Graph, market: Market, row: int, keys: Array, heap: Array) -> Any:
    """Dijkstra's search. It ends at a free column, or at a taken one whose row goes without.

    Gives the loss, that column or -1 if `row` itself goes without, and how many were touched.
    """
    best, end, so_far, waiting, touched, reached = 0.0, -1, 0.0, 0, 0, -inf
    while True:
        for edge in range(get(graph.starts, row), get(graph.starts, row + 1)):
            column = get(graph.columns, edge)
            loss = max(so_far + (get(market.prices, column) - get(graph.weights, edge)), reached)
            if loss < min(get(market.losses, column), best):
                put(market.touched, touched, column)
                touched += get(market.losses, column) == inf
                put(market.losses, column, loss)
                put(market.edges, column, edge)
                if get(market.owners, column) < 0:
                    best, end = loss, column
                else:
                    _push(keys, heap, waiting, -loss, column)
                    waiting += 1
        while True:
            if not waiting or -get(keys, 0) >= best:
                return best, end, touched
            reached, column, waiting = -get(keys, 0), get(heap, 0), waiting - 1
            replace_worst(keys, heap, waiting, get(keys, waiting), get(heap, waiting))
            if reached == get(market.losses, column):
                break
        owner = get(market.owners, column)
        row = get(graph.rows, owner)
        so_far = reached + (get(graph.weights, owner) - get(market.prices, column))
        if so_far < best:
            best, end = so_far, column


@Kernel
def assign(graph: Graph, market: Market, keys: Array, heap: Array, held: Array, check: Any) -> None:
    """`held` gets each row's edge, and starts as -1. The heap has room for every edge."""
    steps = 0
    for row in range(held.size):
        loss, column, touched = _cheapest_path(graph, market, row, keys, heap)
        for n in range(touched):
            seen = get(market.touched, n)
            raised = max(loss - get(market.losses, seen), 0.0)
            put(market.prices, seen, get(market.prices, seen) + raised)
            put(market.losses, seen, inf)
        if column >= 0 and get(market.owners, column) >= 0:
            put(held, get(graph.rows, get(market.owners, column)), -1)
        while column >= 0:
            edge = get(market.edges, column)
            given_up = get(held, get(graph.rows, edge))
            put(market.owners, column, edge)
            put(held, get(graph.rows, edge), edge)
            column = get(graph.columns, given_up) if given_up >= 0 else -1
        steps = spend(64 * touched, steps, check)
