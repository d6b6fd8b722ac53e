"""The library's own classes that a file may name. It can name no others."""

from dataclasses import fields
from importlib import import_module
from typing import Any

from howfar.counts.corpus import Corpus
from howfar.items.tokens import Chars, NGrams, Sounds, WordGrams, Words
from howfar.measures.base import Metric
from howfar.measures.catalogue import metric_class, metrics
from howfar.measures.record import Record

_OTHERS: dict[str, Any] = {
    cls.__name__: cls for cls in (Record, Corpus, Chars, NGrams, Sounds, WordGrams, Words)
}
_INTERNALS = "howfar.items.", "howfar.measures.", "howfar.shapes."


def described(value: Any) -> tuple[str, Any]:
    """The name of its class, and its state."""
    cls = type(value)
    if _OTHERS.get(cls.__name__) is cls:
        if isinstance(value, Metric | Corpus):
            return cls.__name__, value.__getstate__()
        return cls.__name__, {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, Metric) and _is_built_in(value):
        return value.name, value.__getstate__()
    if callable(value):
        raise TypeError(
            f"an index cannot be saved if its metric is or uses a Python function, as {value!r:.60}"
            " is, since opening a file runs no code. Choose a built-in metric, or pickle the index"
        )
    raise TypeError(f"an index cannot be saved with a {cls.__name__} in it, as {value!r:.60} is")


def _is_built_in(metric: Metric) -> bool:
    cls = type(metric)
    return cls.__module__.startswith("howfar.") and getattr(cls, "name", None) in metrics()


def restored(name: str, state: Any) -> Any:
    cls = _OTHERS.get(name) or metric_class(name)
    if not issubclass(cls, Metric | Corpus):
        return cls(**state)
    value: Any = cls.__new__(cls)
    if cls is Corpus:
        value.__setstate__(state)
    else:
        value._set(**state)
    return value


def name_of_tuple(value: Any) -> str | None:
    """If it is one of the named tuples in which items are packed and filters are kept."""
    cls = type(value)
    is_internal = isinstance(value, tuple) and cls.__module__.startswith(_INTERNALS)
    return f"{cls.__module__}:{cls.__name__}" if is_internal else None


def named_tuple(name: str, *parts: Any) -> Any:
    module, _, own = name.partition(":")
    cls = getattr(import_module(module), own) if module.startswith(_INTERNALS) else None
    if not (isinstance(cls, type) and issubclass(cls, tuple)):
        raise ValueError(f"the file names {name!r:.60}, which is no part of an index")
    return tuple.__new__(cls, parts)
