"""The base of all metrics, and the registry that names them."""

import dataclasses
import difflib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, NamedTuple, Self, dataclass_transform

import numpy as np

from howfar.items.batches import as_batch
from howfar.items.columns import rereadable
from howfar.runtime.locks import cached_property
from howfar.search.comparison import Comparison
from howfar.search.few_queries import FewQueries
from howfar.search.filters import KeptFilters
from howfar.search.planner import Call, OneCall, PlainJob, remembered
from howfar.shapes.direct import Direct

REGISTRY: dict[str, type[Metric]] = {}
"""Every metric by its name, in order of definition."""
ALIASES: dict[str, str] = {}


class Prepared(NamedTuple):
    """Items that serve many searches. It holds data and no code, so that it can be stored."""

    packed: Any
    """For a record it is a dict of each column's `Prepared`."""
    filters: KeptFilters

    @property
    def is_packed(self) -> bool:
        """Whether searches leave the items themselves unread."""
        if isinstance(self.packed, dict):
            return all(column.is_packed for column in self.packed.values())
        return self.packed is not None


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(dataclasses.field,))
class Metric(ABC):
    """A way to compare items. A subclass is a frozen dataclass of its parameters.

    Calling a metric gives its distance. Those on strings take `tokens=`, which says how to cut
    them: `Chars`, `NGrams`, `Words`, `WordGrams`, `Sounds`, or a function of a string.

    >>> import howfar as hf
    >>> metric = hf.Levenshtein()
    >>> metric.distance("cart", "cat"), metric.similarity("cart", "cat")
    (1, 0.75)
    """

    name: ClassVar[str]
    compares: ClassVar[str]
    """The kind of items, as the catalogue words it."""

    def __init_subclass__(cls, name: str | None = None, aliases: Iterable[str] = ()) -> None:
        own_init = "__init__" in vars(cls)
        dataclasses.dataclass(init=not own_init, frozen=True, eq=False, repr=False)(cls)
        if name is not None:
            cls.name = name
            REGISTRY[name] = cls
            ALIASES.update(dict.fromkeys(aliases, name))

    @property
    def symmetric(self) -> bool:
        """Whether swapping two items leaves their score unchanged.

        >>> import howfar as hf
        >>> hf.KLDivergence().symmetric
        False
        """
        return True

    @property
    def best_similarity(self) -> float:
        """No similarity is higher, and no distance is lower than 1 minus this.

        >>> import howfar as hf
        >>> hf.Cosine().best_similarity, hf.InnerProduct().best_similarity
        (1.0, inf)
        """
        return 1.0

    @property
    def needs_fit(self) -> bool:
        """Whether it lacks statistics. If so, operations on collections fit it on their items.

        >>> import howfar as hf
        >>> hf.SEuclidean().needs_fit
        True
        """
        return False

    def fit(self, data: Any) -> Self:
        """A metric with the statistics that it needs taken from `data`. This one is unchanged.

        >>> import howfar as hf
        >>> hf.SEuclidean().fit([[0, 0], [2, 4], [4, 8]])
        SEuclidean(variances=[4.0, 16.0])
        """
        return self

    @cached_property
    def distance(self) -> Callable[[Any, Any], float]:
        """`distance(a, b)`: how far apart two items are, 0 for equal ones.

        >>> import howfar as hf
        >>> hf.Levenshtein().distance("cart", "cat")
        1
        """
        return self._one_pair("distance")

    @cached_property
    def similarity(self) -> Callable[[Any, Any], float]:
        """`similarity(a, b)`: how alike two items are, 1 for equal ones.

        >>> import howfar as hf
        >>> hf.Levenshtein().similarity("cart", "cat")
        0.75
        """
        return self._one_pair("similarity")

    def _one_pair(self, unit: str) -> Callable[[Any, Any], float]:
        def general(a: Any, b: Any, /) -> float:
            self.require_fitted()
            return self._score(a, b, unit == "similarity", direct)

        general.__qualname__ = f"{type(self).__name__}.{unit}"
        direct = Direct(self, unit, general)
        return direct.function

    def __call__(self, a: Any, b: Any, /) -> float:
        return self.distance(a, b)

    def compare(self, left: Any, right: Any | None, similarity: bool) -> Comparison:
        """Pack two collections, or one against itself. If need be, fit on the second."""
        if isinstance(right, str):
            raise TypeError(
                f"expected a list of items, not {right!r:.40}. "
                "Write [x] for one item, or metric= before a metric's name"
            )
        given = [left] if right is None else [left, right]
        return self._compare(list(map(rereadable, given)), similarity)

    @abstractmethod
    def _compare(self, given: list[Any], similarity: bool) -> Comparison:
        """`compare`, for a list of the one or two collections."""

    def one_call(self, job: PlainJob) -> OneCall | None:
        """The strategy without a set-up, if the metric has it for such a job."""
        return None

    @cached_property
    def picks(self) -> Callable[..., Call | None]:
        """`one_call`, remembered for each kind of job."""
        return remembered(self.one_call)

    def as_batch(self, items: Any, earlier: Any) -> Any:
        """The items as an index holds them, in a form of `items.batches`.

        An item must mean the same in any slice of the batch. `earlier` is a batch of at most one
        item that the index holds already.
        """
        return as_batch(items)

    def prepare(self, items: Any) -> Prepared:
        return Prepared(self._pack_once(items), KeptFilters())

    def compare_prepared(
        self, queries: Any, prepared: Prepared, items: Callable[[], Any], similarity: bool
    ) -> Comparison:
        """The `items` are asked for only if they must be packed again."""
        packed, filters = prepared
        comparison = None if packed is None else self._compare_packed(queries, packed, similarity)
        if comparison is None:
            return self._compare([queries, items()], similarity)
        comparison.kept_filters = filters
        return comparison

    def few_queries(
        self, prepared: Prepared, dtype: np.dtype, shape: tuple[int, ...], similarity: bool
    ) -> list[FewQueries]:
        """Shortcuts for a few queries that are arrays of this type and shape, the best first."""
        return []

    def _pack_once(self, items: Any) -> Any:
        """The items as named arrays, or None if their packing depends on the queries."""
        return None

    def _compare_packed(self, queries: Any, packed: Any, similarity: bool) -> Comparison | None:
        """None for queries of another kind, which make the items change theirs."""
        return None

    def detached(self, given: list[Any]) -> Metric:
        """One that scores these collections alike on another machine."""
        return self

    def _score(self, a: Any, b: Any, similarity: bool, direct: Direct) -> float:
        """One pair, the general way. A metric may aim `direct` at pairs like it, for next time."""
        first = np.zeros(1, np.int64)
        comparison = self.compare([a], [b], similarity)
        if comparison.shape != (1, 1):
            raise ValueError(
                "expected one item on each side. For collections, use pairwise or paired"
            )
        return float(comparison.score(first, first)[0])

    def require_fitted(self) -> None:
        if self.needs_fit:
            raise ValueError(
                f"{self.name} needs statistics of the data, which pairs alone cannot give. "
                f"Use metric={type(self).__name__}().fit(data)"
            )

    def parameters(self) -> dict[str, Any]:
        """Its parameters by name, defaults included.

        >>> import howfar as hf
        >>> hf.Minkowski(p=3).parameters()
        {'p': 3.0, 'weights': None}
        """
        return {field.name: getattr(self, field.name) for field in fields(type(self))}

    def _set(self, **values: Any) -> None:
        """Settle values while the metric is being made."""
        self.__dict__.update(values)

    def _identity(self) -> tuple[Any, ...]:
        return type(self), *map(_hashable, self.__getstate__().values())

    def __getstate__(self) -> dict[str, Any]:
        """Fields alone: what a metric caches is compiled code, which does not travel."""
        return {field.name: getattr(self, field.name) for field in _all_fields(type(self))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._set(**{name: _without_memmaps(value) for name, value in state.items()})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Metric) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        changed = (
            f"{field.name}={_brief(value)}"
            for field in fields(type(self))
            if _hashable(value := getattr(self, field.name)) != field.default
        )
        return f"{type(self).__name__}({', '.join(changed)})"


def _all_fields(metric: Any) -> tuple[dataclasses.Field[Any], ...]:
    return dataclasses.fields(metric)


def fields(metric: type[Metric]) -> list[dataclasses.Field[Any]]:
    """The parameters that users set."""
    return [field for field in _all_fields(metric) if field.init]


def suggestion(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def _without_memmaps(value: Any) -> Any:
    """joblib may load an array as a memmap, and kernels take no subclass."""
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(_without_memmaps, value))
    return np.asarray(value) if isinstance(value, np.memmap) else value


def _hashable(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.shape, value.tobytes()
    if isinstance(value, dict):
        return frozenset(value.items())
    return tuple(map(_hashable, value)) if isinstance(value, tuple) else value


def _brief(value: Any) -> str:
    if isinstance(value, dict) and len(value) > 50:
        return f"<{len(value):,} entries>"
    if not isinstance(value, np.ndarray):
        return repr(value)
    return repr(value.tolist()) if value.size <= 8 else f"<array of shape {value.shape}>"
