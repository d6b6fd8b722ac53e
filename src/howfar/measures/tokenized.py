"""The base of metrics that cut strings into tokens."""

from dataclasses import KW_ONLY

from howfar.items.tokens import PLAIN, Tokens
from howfar.measures.base import Metric


class TokenMetric(Metric):
    _: KW_ONLY
    tokens: Tokens = PLAIN

    def __post_init__(self) -> None:
        if not isinstance(self.tokens, Tokens):
            raise TypeError(
                f"tokens must be Chars(), NGrams(n), Words() or WordGrams(), not {self.tokens!r}"
            )
