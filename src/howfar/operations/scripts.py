"""The edits behind a Levenshtein distance."""

from typing import Any, Literal, NamedTuple

from howfar.items.sequences import as_sequences
from howfar.items.tokens import PLAIN, Tokens
from howfar.measures.edit_distances import LEVENSHTEIN, Levenshtein
from howfar.shapes.alignment.scripts import Scripts


class Edit(NamedTuple):
    operation: Literal["replace", "delete", "insert"]
    source: int
    """The place in `a`, as it was before any edit."""
    target: int
    """The place in `b`."""


_SCRIPTS = Scripts(LEVENSHTEIN, Edit)


def edits(a: Any, b: Any, *, tokens: Tokens = PLAIN) -> list[Edit]:
    """A shortest list of edits that turns `a` into `b`, from left to right.

    >>> import howfar as hf
    >>> hf.edits("cart", "cat")
    [Edit(operation='delete', source=2, target=2)]
    """
    if tokens is PLAIN and (found := _SCRIPTS.of_texts(a, b)) is not False:
        return found
    first, second = as_sequences([[a], [b]], Levenshtein(tokens=tokens).tokens)
    if first.missing[0] or second.missing[0]:
        raise ValueError("a missing value has no edits")
    return _SCRIPTS.of_sequences(first, second)
