"""What `scorer=` stands for: one of howfar's metrics, or else a function to call."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from howfar.compat.rapidfuzz import fuzz
from howfar.compat.rapidfuzz.percentages import PERCENTAGES
from howfar.measures.base import Metric
from howfar.measures.catalogue import resolve
from howfar.measures.weighted_edit import WeightedEdit
from howfar.runtime.locks import cached_property

_EDITS = {
    "rapidfuzz.distance.Levenshtein": "levenshtein",
    "rapidfuzz.distance.Indel": "indel",
    "rapidfuzz.distance.OSA": "osa",
    "rapidfuzz.distance.DamerauLevenshtein": "damerau_levenshtein",
}
_JARO = {"rapidfuzz.distance.Jaro": "jaro", "rapidfuzz.distance.JaroWinkler": "jaro_winkler"}
_OF_THE_SEARCH = {"processor", "score_cutoff", "score_hint"}
_WHOLE_NUMBERS = 1 << 6 | 1 << 7  # among the flags that RapidFuzz gives its scorers


@dataclass(frozen=True, eq=False)
class Scorer:
    function: Callable[..., Any]
    options: dict[str, Any]
    best: float = 100
    worst: float = 0
    is_whole: bool = False
    metric: Metric | None = None
    similarity: bool = False
    """Which of the metric's scores is wanted."""

    @cached_property
    def sign(self) -> int:
        """Times this, a lower score is better."""
        return -1 if self.best > self.worst else 1

    @cached_property
    def score_type(self) -> type:
        return int if self.is_whole else float

    def or_worst(self, cutoff: Any) -> Any:
        return self.worst if cutoff is None else cutoff


def scorer_for(function: Any, options: dict[str, Any] | None) -> Scorer:
    # A wrapper copies a scorer's attributes, and may give other scores.
    is_original = getattr(function, "_RF_OriginalScorer", None) is function
    if not (is_original or getattr(fuzz, getattr(function, "__name__", ""), None) is function):
        return Scorer(function, dict(options or {}))
    return _known(function, dict(options)) if options else _without_options(function)


@cache
def _without_options(function: Any) -> Scorer:
    return _known(function, {})


def _known(function: Any, options: dict[str, Any]) -> Scorer:
    """One of RapidFuzz's scorers, or of ours in their place."""
    module, name = function.__module__, function.__name__
    if taken := options.keys() & _OF_THE_SEARCH:
        raise TypeError(f"scorer_kwargs has unexpected keyword arguments: {sorted(taken)}")
    if module in ("rapidfuzz.fuzz", fuzz.__name__):
        return Scorer(function, options, metric=None if options else PERCENTAGES.get(name))
    about = function._RF_ScorerPy
    flags = about.get("scorer_flags") or about["get_scorer_flags"](**options)
    best, worst = flags["optimal_score"], flags["worst_score"]
    is_whole = bool(flags["flags"] & _WHOLE_NUMBERS)
    metric = _metric(module, name, options)
    return Scorer(function, options, best, worst, is_whole, metric, similarity=best > worst)


def _metric(module: str, name: str, options: dict[str, Any]) -> Metric | None:
    if module in _JARO and not options:
        return resolve(_JARO[module])
    if module not in _EDITS or name not in ("distance", "normalized_similarity"):
        return None
    if options.keys() == {"weights"} and _EDITS[module] == "levenshtein" and options["weights"]:
        return WeightedEdit(*options["weights"])
    return None if options else resolve(_EDITS[module])
