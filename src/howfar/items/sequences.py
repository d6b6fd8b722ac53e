"""Strings, bytes and lists of tokens, whichever users pass, as packed sequences."""

from collections.abc import Mapping, Sequence, Set
from typing import Any

from howfar.items.columns import as_list, joined_text, only_column
from howfar.items.missing import is_missing
from howfar.items.packed import Sequences, from_strings
from howfar.items.tokens import PLAIN, Chars, Tokens
from howfar.items.vocabulary import OfObjects, OfTexts, Vocabulary


def as_sequences(collections: Sequence[Any], tokens: Tokens = PLAIN) -> list[Sequences]:
    """Collections that will be compared with each other, and so must share their codes."""
    columns = [only_column(data) for data in collections]
    if isinstance(tokens, Chars) and (texts := _as_texts(columns, tokens)):
        return texts
    sides = [as_list(column) for column in columns]
    if tokens == PLAIN and all(type(item) is bytes for side in sides for item in side):
        return as_sequences([[item.decode("latin-1") for item in side] for side in sides])
    return as_tokens(sides, tokens).sides


def as_tokens(collections: Sequence[Any], tokens: Tokens, unordered: bool = False) -> Vocabulary:
    """The same, with codes that count the distinct tokens. `unordered` lets items be sets."""
    columns = [only_column(data) for data in collections]
    if texts := _as_texts(columns, tokens):
        return OfTexts(texts, *tokens.cutter)
    sides = [as_list(column) for column in columns]
    kinds = {kind for side in sides for kind in set(map(type, side))}
    if kinds >= {str, bytes}:
        raise TypeError("strings and bytes never match each other. Encode or decode one of them")
    return OfObjects([[cut(item, tokens, unordered) for item in side] for side in sides])


def _as_texts(columns: list[Any], tokens: Tokens) -> list[Sequences] | None:
    """The prepared texts' code points, if all items are strings or missing."""
    if not tokens.is_compiled:
        return None
    sides = []
    for column in columns:
        side = from_strings(joined_text(column) or as_list(column)) if tokens.keeps_text else None
        if side is None:
            items = as_list(column)
            if not all(isinstance(item, str) or is_missing(item) for item in items):
                return None
            side = from_strings([tokens.prepare(x) if isinstance(x, str) else None for x in items])
        sides.append(side)
    return sides  # type: ignore[return-value]


def cut(item: Any, tokens: Tokens, unordered: bool = False) -> Any:
    """An item's tokens, or None if it is missing."""
    if isinstance(item, str):
        return tokens(str.__str__(item))
    if type(item) is list or (unordered and isinstance(item, Set)):
        return item
    if is_missing(item):
        return None
    if isinstance(item, bytes | bytearray | memoryview):
        if tokens != PLAIN:
            raise TypeError("tokens= says how to cut strings. Decode the bytes first")
        return bytes(item)
    if isinstance(item, Set | Mapping) or not hasattr(item, "__iter__"):
        raise TypeError(
            f"this metric compares strings, bytes or lists of tokens, not {type(item).__name__} "
            f"values such as {item!r:.40}"
        )
    return as_list(item)
