"""An edit distance in which each edit has its own cost."""

from collections.abc import Mapping
from typing import Any

from howfar.measures import parameters
from howfar.measures.base import Metric
from howfar.measures.delegating import Delegating
from howfar.measures.edit_distances import Indel, Levenshtein
from howfar.measures.priced import MAX_COST, PricedMetric, of_pairs
from howfar.shapes.grids.grid import Grid, Steps, least
from howfar.shapes.grids.prices import Prices
from howfar.shapes.grids.token_steps import Costs
from howfar.simd.primitives import Array, Lanes


def edit_cell(corner: Lanes, up: Any, left: Any, costs: Costs) -> Any:
    from_above = least(corner + costs.pair, up[0] + costs.deletion)
    return (least(from_above, left[0] + costs.insertion),)


def _score(total: float, a_length: int, b_length: int, constants: Array) -> float:
    if not constants[-1]:
        return total / constants[0]
    deletion, insertion, substitution = constants[1], constants[2], constants[3]
    surplus = max((a_length - b_length) * deletion, (b_length - a_length) * insertion)
    worst = surplus + min(a_length, b_length) * min(substitution, deletion + insertion)
    return max(worst - total, 0.0) / worst if worst else 1.0


class WeightedEdit(Delegating, PricedMetric, name="weighted_edit"):
    """d = the least cost of edits that turn a into b; s = 1 − d / the most that their lengths allow

    Each cost is a number from 0 up, or a mapping in which whatever is not listed costs 1. That of
    `substitute` has pairs of tokens as keys, and a pair serves both orders unless both are listed.
    Keeping a token is always free.

    >>> import howfar as hf
    >>> hf.WeightedEdit(substitute={("0", "O"): 0.1}).distance("HELL0 W0RLD", "HELLO WORLD!")
    1.2
    """

    insert: float | Mapping[Any, float] = 1
    delete: float | Mapping[Any, float] = 1
    substitute: float | Mapping[Any, Any] = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("insert", "delete", "substitute"):
            self._set(**{name: _checked(name, getattr(self, name))})

    def grid(self, steps: Steps) -> Grid:
        return Grid(edit_cell, steps, _score)

    def prices(self) -> Prices:
        unequal, pairs = _usual_and_listed(self.substitute)
        deletion, deletions = _usual_and_listed(self.delete)
        insertion, insertions = _usual_and_listed(self.insert)
        return Prices(0.0, unequal, deletion, insertion, 0.0, pairs, deletions, insertions)

    def _make_delegate(self) -> Metric | None:
        """These costs have bit-parallel algorithms."""
        costs = self.insert, self.delete, self.substitute
        if costs == (1, 1, 1):
            return Levenshtein(tokens=self.tokens)
        if costs == (1, 1, 2):
            return Indel(tokens=self.tokens)
        return None


def _usual_and_listed(cost: Any) -> tuple[float, dict[Any, float]]:
    return (1.0, cost) if isinstance(cost, dict) else (cost, {})


def _checked(name: str, given: Any) -> float | dict[Any, float]:
    if not isinstance(given, Mapping):
        return _cost(name, given)
    if name != "substitute":
        return {token: _cost(f"{name}[{token!r}]", cost) for token, cost in given.items()}
    pairs = of_pairs(name, given, _cost)
    return {(x, y): cost for (x, y), cost in pairs.items() if x != y}


def _cost(name: str, value: Any) -> float:
    return parameters.number(name, value, "from 0 to 1e100", lambda cost: 0 <= cost <= MAX_COST)
