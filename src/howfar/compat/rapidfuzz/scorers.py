"""What `scorer=` stands for: one of howfar's metrics, or else a function to call."""

from collections.abc import Callable
from typing import Any, NamedTuple

from howfar.compat.rapidfuzz import fuzz
from howfar.compat.rapidfuzz.percentages import PERCENTAGES
from howfar.measures.base import Metric
from howfar.measures.catalogue import resolve
from howfar.measures.weighted_edit import WeightedEdit

_EDITS = {
    "rapidfuzz.distance.Levenshtein": "levenshtein",
    "rapidfuzz.distance.Indel": "indel",
    "rapidfuzz.distance.OSA": "osa",
    "rapidfuzz.distance.DamerauLevenshtein": "damerau_levenshtein",
}
_JARO = {"rapidfuzz.distance.Jaro": "jaro", "rapidfuzz.distance.JaroWinkler": "jaro_winkler"}
_OF_THE_SEARCH = {"processor", "score_cutoff", "score_hint"}
_WHOLE_NUMBERS = 1 << 6 | 1 << 7  # among the flags that RapidFuzz gives its scorers


class Scorer(NamedTuple):
    function: Callable[..., Any]
    options: dict[str, Any]
    best: float = 100
    worst: float = 0
    is_whole: bool = False
    metric: Metric | None = None
    similarity: bool = False
    """Which of the metric's scores is wanted."""

    @property
    def sign(self) -> int:
        """Times this, a lower score is better."""
        return -1 if self.best > self.worst else 1


def scorer_for(function: Any, options: dict[str, Any] | None) -> Scorer:
    options, name = dict(options or {}), getattr(function, "__name__", "")
    # A wrapper copies a scorer's attributes, and may give other scores.
    is_original = getattr(function, "_RF_OriginalScorer", None) is function
    is_fuzz = is_original and function.__module__ == "rapidfuzz.fuzz"
    is_fuzz |= getattr(fuzz, name, None) is function
    if (is_fuzz or is_original) and (taken := options.keys() & _OF_THE_SEARCH):
        raise TypeError(f"scorer_kwargs has unexpected keyword arguments: {sorted(taken)}")
    if is_fuzz and not options:
        return Scorer(function, options, metric=PERCENTAGES.get(name))
    if not is_original:
        return Scorer(function, options)
    about = function._RF_ScorerPy
    flags = about.get("scorer_flags") or about["get_scorer_flags"](**options)
    scores = flags["optimal_score"], flags["worst_score"]
    found = Scorer(function, options, *scores, is_whole=bool(flags["flags"] & _WHOLE_NUMBERS))
    return found._replace(
        metric=_metric(function.__module__, name, options), similarity=found.sign < 0
    )


def _metric(module: str, name: str, options: dict[str, Any]) -> Metric | None:
    if module in _JARO and not options:
        return resolve(_JARO[module])
    if module not in _EDITS or name not in ("distance", "normalized_similarity"):
        return None
    if options.keys() == {"weights"} and _EDITS[module] == "levenshtein" and options["weights"]:
        return WeightedEdit(*options["weights"])
    return None if options else resolve(_EDITS[module])
