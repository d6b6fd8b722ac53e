"""Finds metrics by name."""

import inspect
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from howfar.measures.base import ALIASES, REGISTRY, Metric, fields, suggestion
from howfar.measures.function import Function

type MetricLike = str | Metric | Callable[[Any, Any], float]

# Imported in turn until one has the name, so that a first result does not wait for them all.
_FAMILIES = (
    "norms",
    "standardized",
    "angles",
    "kernel",
    "distributions",
    "sphere",
    "hamming",
    "edit_distances",
    "weighted_edit",
    "alignments",
    "jaro",
    "fuzzy",
    "sets",
    "indicators",
    "exact",
    "tfidf",
    "warping",
    "unordered",
    "gower",
    "ratings",
    "ncd",
    "ngd",
)


def metrics() -> list[str]:
    """The names of all metrics.

    >>> import howfar as hf
    >>> hf.metrics()[:3]
    ['euclidean', 'sqeuclidean', 'manhattan']
    """
    modules = [import_module(f"howfar.measures.{family}").__name__ for family in _FAMILIES]
    return [
        name for module in modules for name, cls in REGISTRY.items() if cls.__module__ == module
    ]


def metric(name: str, /, **parameters: Any) -> Metric:
    """The metric of this `name` or alias, in any letter case. `parameters` go to its class.

    >>> import howfar as hf
    >>> hf.metric("Minkowski", p=3)
    Minkowski(p=3.0)
    """
    cls = metric_class(name)
    known = [field.name for field in fields(cls)]
    for given in parameters.keys() - known:
        takes = ", ".join(known) or "no parameters"
        raise TypeError(f"{cls.name} has no parameter {given!r}. It takes {takes}")
    return cls(**parameters)


def metric_class(name: str) -> type[Metric]:
    if not isinstance(name, str):
        raise TypeError(f"a metric's name is a string such as 'cosine', not {name!r}")
    wanted = name.lower()
    for family in _FAMILIES:
        import_module(f"howfar.measures.{family}")
        if found := REGISTRY.get(ALIASES.get(wanted, wanted)):
            return found
    hint = suggestion(wanted, [*REGISTRY, *ALIASES])
    raise ValueError(f"unknown metric {name!r}.{hint} howfar.metrics() lists them all")


_with_defaults = cache(metric)


def resolve(given: MetricLike) -> Metric:
    """The metric that `metric=` stands for."""
    if isinstance(given, str):
        return _with_defaults(given)
    if isinstance(given, Metric):
        return given
    if isinstance(given, type):
        raise TypeError(f"metric must be an object, not a class. Write {given.__name__}()")
    if callable(given):
        return Function(given)
    raise TypeError(f"metric must be a name, a metric or a function of two items, not {given!r}")


class Entry(NamedTuple):
    """A metric as the catalogue describes it."""

    name: str
    class_name: str
    compares: str
    definition: str
    rules: str
    parameters: list[str]
    aliases: list[str]


def entry(name: str) -> Entry:
    cls = metric_class(name)
    prose, _, _example = (inspect.getdoc(cls) or "").partition("\n\n>>>")
    definition, _, rules = prose.partition("\n\n")
    return Entry(
        cls.name,
        cls.__name__,
        cls.compares,
        " ".join(definition.split()),
        " ".join(rules.split()),
        [field.name for field in fields(cls)],
        [alias for alias, target in ALIASES.items() if target == cls.name],
    )
