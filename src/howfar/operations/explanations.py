"""Shows how an operation would find its result."""

from collections.abc import Callable
from dataclasses import dataclass
from math import isnan
from typing import Any

from howfar.engines.cpu import CpuEngine
from howfar.operations.engine import engine_for
from howfar.search.choices import CHOSEN, Estimate, explaining


@dataclass(frozen=True, repr=False)
class Explanation:
    """It prints as a table."""

    strategy: str | None
    """The one that would do most of the work, or None if there is nothing to compare."""
    estimates: list[Estimate]
    """For each strategy that was considered: its name, its rough seconds and the verdict."""

    def __repr__(self) -> str:
        lines = [f"{'strategy':<11}{'seconds':>8}  verdict"]
        for strategy, seconds, verdict in self.estimates:
            shown = "" if isnan(seconds) else f"{seconds:.2g}"
            lines.append(f"{strategy:<11}{shown:>8}  {verdict}")
        return "\n".join(lines)


def explain(operation: Callable[..., Any], /, *arguments: Any, **options: Any) -> Explanation:
    """The strategy that this call would take, and those that it would pass over.

    `operation` is a function such as `nearest`, and gets the other arguments. It packs the items
    and builds and tries their filter, but stops before the search itself.

    >>> import numpy as np, howfar as hf
    >>> points = np.random.default_rng(0).random((50_000, 2))
    >>> hf.explain(hf.nearest, points, k=5).strategy
    'tree'
    """
    if not (callable(operation) and getattr(operation, "__module__", "").startswith("howfar.")):
        raise TypeError(f"explain takes an operation such as hf.nearest, not {operation!r:.60}")
    if not isinstance(engine_for(options.get("engine", "cpu"), *arguments), CpuEngine):
        raise ValueError('explain shows the plans of engine="cpu", on items in memory')
    with explaining() as noted:
        operation(*arguments, **options)

    # Each block of `by=` has a plan of its own.
    totals: dict[tuple[str, str], float] = {}
    for strategy, seconds, verdict in noted:
        totals[strategy, verdict] = totals.get((strategy, verdict), 0.0) + seconds
    estimates = [Estimate(name, seconds, verdict) for (name, verdict), seconds in totals.items()]
    chosen = [each for each in reversed(estimates) if each.verdict == CHOSEN]
    main = max(chosen, key=lambda each: each.seconds, default=None)
    return Explanation(main.strategy if main else None, estimates)
