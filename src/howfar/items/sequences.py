"""Strings, bytes and lists of tokens, whichever users pass, as packed sequences."""

from collections.abc import Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from howfar.items.arrays import in_numpy
from howfar.items.columns import as_list, joined_text, only_column
from howfar.items.missing import is_missing
from howfar.items.packed import Sequences, from_strings
from howfar.items.sparse import is_sparse
from howfar.items.tokens import PLAIN, Chars, Tokens
from howfar.items.vocabulary import OfObjects, Vocabulary


def as_sequences(collections: Sequence[Any], tokens: Tokens = PLAIN) -> list[Sequences]:
    """Collections that will be compared with each other, and so must share their codes."""
    coded = as_coded(collections, tokens)
    return coded.sides if isinstance(coded, Vocabulary) else coded


def as_coded(collections: Sequence[Any], tokens: Tokens) -> list[Sequences] | Vocabulary:
    """`as_sequences`, in their vocabulary unless the codes are those of characters or bytes."""
    if any(map(is_sparse, collections)):
        raise TypeError("sequences cannot be sparse rows. Convert the sparse array with toarray()")
    columns = [only_column(data) for data in collections]
    if texts := _as_texts(columns, tokens):
        return texts if isinstance(tokens, Chars) else tokens.vocabulary(texts)
    sides = [as_list(column) for column in columns]
    if tokens == PLAIN and _kinds(sides) <= {bytes, bytearray, type(None)}:
        return as_sequences([list(map(_as_letters, side)) for side in sides])
    return _of_objects(sides, tokens)


def _as_letters(item: bytes | None) -> str | None:
    return None if item is None else item.decode("latin-1")


class KeptSequences(NamedTuple):
    items: Sequences
    codes: dict[Any, int] | None = None
    """Each token's code, unless the codes are those of characters."""
    has_strings: bool = False
    has_bytes: bool = False

    def with_same_codes(self, queries: Any, tokens: Tokens) -> Sequences | None:
        """None if the items would have to be packed again."""
        if self.codes is None:
            texts = _as_texts([only_column(queries)], tokens)
            return texts[0] if texts else None
        own = as_tokens([queries], tokens)
        kinds = _kinds([as_list(only_column(queries))])
        if (self.has_strings and bytes in kinds) or (self.has_bytes and str in kinds):
            return None
        (side,), known = own.sides, len(self.codes)
        codes = [self.codes.get(token, known + n) for n, token in enumerate(own.tokens())]
        return side._replace(
            codes=np.array(codes, np.int32)[side.codes], alphabet=known + side.alphabet
        )


def keep_sequences(items: Any, tokens: Tokens) -> KeptSequences:
    if isinstance(tokens, Chars) and (texts := _as_texts([only_column(items)], tokens)):
        return KeptSequences(texts[0])
    vocabulary = as_tokens([items], tokens)
    kinds = _kinds([as_list(only_column(items))])
    codes = {token: n for n, token in enumerate(vocabulary.tokens())}
    return KeptSequences(vocabulary.sides[0], codes, str in kinds, bytes in kinds)


def _kinds(sides: list[list[Any]]) -> set[type]:
    return {kind for side in sides for kind in set(map(type, side))}


def as_tokens(collections: Sequence[Any], tokens: Tokens, unordered: bool = False) -> Vocabulary:
    """With codes that number the distinct tokens. `unordered` lets items be sets."""
    columns = [only_column(data) for data in collections]
    if texts := _as_texts(columns, tokens):
        return tokens.vocabulary(texts)
    return _of_objects([as_list(column) for column in columns], tokens, unordered)


def _of_objects(sides: list[list[Any]], tokens: Tokens, unordered: bool = False) -> Vocabulary:
    if _kinds(sides) >= {str, bytes}:
        raise TypeError("strings and bytes never match each other. Encode or decode one of them")
    return OfObjects([cut_all(side, tokens, unordered) for side in sides])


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
            side = tokens.prepare_all([x if isinstance(x, str) else None for x in items])
        sides.append(side)
    return sides


def cut_all(items: list[Any], tokens: Tokens, unordered: bool = False) -> list[Any]:
    """Each item's tokens, or None if it is missing."""
    texts = iter(tokens.cut_all([str.__str__(item) for item in items if isinstance(item, str)]))
    return [
        next(texts) if isinstance(item, str) else _members(item, tokens, unordered)
        for item in items
    ]


def _members(item: Any, tokens: Tokens, unordered: bool) -> Any:
    if type(item) is list or (unordered and isinstance(item, Set)):
        return item
    if is_missing(item):
        return None
    if isinstance(item, bytes | bytearray | memoryview):
        if tokens != PLAIN:
            raise TypeError("tokens= says how to cut strings. Decode the bytes first")
        return bytes(item)
    item = in_numpy(item)
    if isinstance(item, Set | Mapping) or not hasattr(item, "__iter__"):
        raise TypeError(
            f"this metric compares strings, bytes or lists of tokens, not {type(item).__name__} "
            f"values such as {item!r:.40}"
        )
    members = as_list(item)
    if type(item) is np.ndarray and item.dtype.kind in "fO":
        return [None if is_missing(member) else member for member in members]
    return members
