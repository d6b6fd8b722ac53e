"""The base of metrics that cut strings into tokens."""

from dataclasses import KW_ONLY
from typing import Any

from howfar.items.tokens import PLAIN, ByFunction, Tokens
from howfar.measures.base import Metric


class TokenMetric(Metric):
    _: KW_ONLY
    tokens: Tokens = PLAIN
    """How a string is cut. A function that is given here is wrapped in `ByFunction`."""

    def __post_init__(self) -> None:
        given: Any = self.tokens
        if isinstance(given, Tokens):
            return
        if not callable(given) or (isinstance(given, type) and issubclass(given, Tokens)):
            raise TypeError(
                "tokens must be Chars(), NGrams(n), Words(), WordGrams(), Sounds() or a function, "
                f"not {given!r}"
            )
        self._set(tokens=ByFunction(given))
