"""The matching of greatest total weight, by shortest augmenting paths.

A path never leaves its connected component, and nothing outside it is touched, so the work follows
the components' sizes. SciPy's solvers would need a dense matrix, or a call for each component.
Where all rows want the same columns, paths grow long. An auction then finds prices close to the
final ones, from which they are short again.
"""

from math import inf
from typing import Any, NamedTuple

from numpy import float64

from howfar.compiler import Kernel
from howfar.compiler.foreign import spend
from howfar.search.loops.heaps import replace_worst
from howfar.search.selection import is_worse
from howfar.simd.primitives import Array, any_lane, get, load, put, zeros

_AT_ONCE = 16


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
    """Each row holds the column that is worth most to it at these prices."""
    losses: Array
    """How much the best path found so far loses on its way here. Infinite between searches."""
    edges: Array
    """That path's last edge."""
    touched: Array


def _push(keys: Array, columns: Array, hole: int, key: float, column: int) -> None:
    while hole:
        parent = (hole - 1) >> 1
        if not is_worse(key, column, get(keys, parent), get(columns, parent)):
            break
        put(keys, hole, get(keys, parent))
        put(columns, hole, get(columns, parent))
        hole = parent
    put(keys, hole, key)
    put(columns, hole, column)


def _stretch(graph: Graph, market: Market, edge: int, stop: int, so_far: float, best: float) -> Any:
    """The next edges, up to `stop`, among which one may lose less than `best`.

    Where the columns are consecutive, as without a threshold, the others are skipped in lanes.
    """
    shift = get(graph.columns, edge) - edge
    zero = zeros(float64, _AT_ONCE)
    if get(graph.columns, stop - 1) != stop - 1 + shift:
        return edge, stop
    while edge + _AT_ONCE < stop:
        prices, weights = load(market.prices, edge + shift, zero), load(graph.weights, edge, zero)
        loss = (prices - weights) + so_far
        if any_lane((loss < best) & (loss < load(market.losses, edge + shift, zero))):
            return edge, edge + _AT_ONCE
        edge += _AT_ONCE
    return edge, stop


def _cheapest_path(graph: Graph, market: Market, row: int, keys: Array, heap: Array) -> Any:
    """Dijkstra's search. It ends at a free column, or at a taken one whose row goes without.

    Gives the loss, that column or -1 if `row` itself goes without, how many were touched, and how
    many edges it read.
    """
    best, end = 0.0, -1
    so_far, reached = 0.0, -inf
    waiting = touched = read = 0
    while True:
        done, stop = get(graph.starts, row), get(graph.starts, row + 1)
        read += stop - done
        while done < stop:
            first, done = _stretch(graph, market, done, stop, so_far, best)
            for edge in range(first, done):
                column = get(graph.columns, edge)
                loss = so_far + (get(market.prices, column) - get(graph.weights, edge))
                loss = max(loss, reached)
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
                return best, end, touched, read
            reached, column = -get(keys, 0), get(heap, 0)
            waiting -= 1
            replace_worst(keys, heap, waiting, get(keys, waiting), get(heap, waiting))
            if reached == get(market.losses, column):
                break
        owner = get(market.owners, column)
        row = get(graph.rows, owner)
        so_far = reached + (get(graph.weights, owner) - get(market.prices, column))
        if so_far < best:
            best, end = so_far, column


@Kernel
def assign(
    graph: Graph, market: Market, keys: Array, heap: Array, held: Array, budget: float, check: Any
) -> bool:
    """Finds an edge for each row that has -1 in `held`. It gives up after reading `budget` edges.

    The heap has room for every edge.
    """
    steps = 0
    for row in range(held.size):
        if get(held, row) >= 0:
            continue
        loss, column, touched, read = _cheapest_path(graph, market, row, keys, heap)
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
        steps = spend(read + 64 * touched, steps, check)
        budget -= read
        if budget < 0:
            return False
    return True


@Kernel
def auction(graph: Graph, market: Market, step: float, check: Any) -> None:
    """Each row bids the lead of its best column over its second best, plus a step.

    It leaves prices at which every row is within a step of its best choice, and no owners.
    """
    steps = 0
    for row in range(graph.starts.size - 1):
        while row >= 0:
            done, stop = get(graph.starts, row), get(graph.starts, row + 1)
            steps = spend(stop - done, steps, check)
            best, second, chosen = 0.0, 0.0, -1
            while done < stop:
                first, done = _stretch(graph, market, done, stop, 0.0, second)
                for edge in range(first, done):
                    loss = get(market.prices, get(graph.columns, edge)) - get(graph.weights, edge)
                    if loss < best:
                        best, second, chosen = loss, best, get(graph.columns, edge)
                    elif loss < second:
                        second = loss
            if chosen < 0:
                break
            put(market.prices, chosen, get(market.prices, chosen) + (second - best) + step)
            outbid = get(market.owners, chosen)
            put(market.owners, chosen, row)
            row = outbid
    for column in range(market.owners.size):
        put(market.owners, column, -1)
