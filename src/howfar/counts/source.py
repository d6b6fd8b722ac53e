"""Sources that are asked for one count at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from numbers import Real
from typing import Any

from howfar.runtime.locks import Lock


class CountError(OSError):
    """A source did not give a complete count. It is an `OSError`, like other failures of a network.

    >>> import howfar as hf
    >>> hf.NGD(lambda terms: -1, total=100).count("cat")
    Traceback (most recent call last):
    howfar.counts.source.CountError: the function <lambda> gave -1 as the count of ('cat',)
    """


class Source(ABC):
    """Asks for each count once, and keeps it for as long as it lives."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, ...], Any] = {}
        self._lock = Lock()

    def count(self, *terms: str) -> float:
        """How many documents hold all of the `terms`. Without terms, how many there are.

        In this example, a stand-in answers for the server.

        >>> import httpx, howfar as hf
        >>> reply = {"count": 42, "_shards": {"total": 1, "successful": 1, "failed": 0}}
        >>> server = httpx.MockTransport(lambda request: httpx.Response(200, json=reply))
        >>> source = hf.OpenSearch("https://example.org", "articles", "body", transport=server)
        >>> source.count("cat", "dog")
        42
        """
        key = tuple(sorted(set(terms)))
        with self._lock:
            if key not in self._known:
                found: Any = self._ask(key)
                is_number = isinstance(found, Real) and not isinstance(found, bool)
                if not (is_number and 0 <= float(found) < 1e300):
                    raise CountError(f"{self!r} gave {found!r:.60} as the count of {key}")
                self._known[key] = found
            return self._known[key]

    @abstractmethod
    def _ask(self, terms: tuple[str, ...]) -> Any:
        """The count, from the source itself."""

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value for name, value in vars(self).items() if name not in ("_lock", "_client")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=Lock())


class FromFunction(Source):
    def __init__(self, function: Callable[[tuple[str, ...]], float]) -> None:
        super().__init__()
        self._function = function

    def _ask(self, terms: tuple[str, ...]) -> Any:
        return self._function(terms)

    def __repr__(self) -> str:
        return f"the function {getattr(self._function, '__name__', '')}"
