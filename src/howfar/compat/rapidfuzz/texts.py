"""Whatever sequences RapidFuzz compares, as strings."""

from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any

from numpy import timedelta64

from howfar.items.frames import library_of
from howfar.items.missing import is_missing

type Processor = Callable[[Any], Any] | None

_FIRST_SPARE = 0xE0200
"""From here on, code points are unassigned or for private use."""


def keys_and_items(choices: Any) -> tuple[list[Any] | None, list[Any]]:
    if not hasattr(choices, "items"):
        return None, processed(choices, None)
    if type(choices) is dict:
        return list(choices), list(choices.values())
    if library_of(choices) == "pandas" and choices.ndim == 1:
        return choices.index.tolist(), choices.tolist()
    return [key for key, _ in choices.items()], [item for _, item in choices.items()]


def processed(items: Iterable[Any], processor: Processor) -> list[Any]:
    items = items if type(items) is list else list(items)
    if processor is None:
        return items
    return [None if type(x) is not str and is_missing(x) else processor(x) for x in items]


def as_texts(*sides: list[Any]) -> list[list[str | None]]:
    """A list's members each become a character: their own, if they are one or its number."""
    letters: dict[Any, str] = {}

    def letter(member: Any) -> str:
        if isinstance(member, str | bytes) and len(member) == 1:
            return chr(ord(member))
        is_number = isinstance(member, Real) and not isinstance(member, timedelta64)
        if is_number and hash(member) == member and 0 <= hash(member) < _FIRST_SPARE:
            return chr(hash(member))
        return letters.setdefault(member, chr(_FIRST_SPARE + len(letters)))

    def text(item: Any) -> str | None:
        if isinstance(item, str):
            return item
        if is_missing(item):
            return None
        if not hasattr(item, "__len__"):
            raise TypeError(f"expected a string or a sequence, not {item!r:.40}")
        return item.decode("latin-1") if isinstance(item, bytes) else "".join(map(letter, item))

    return [side if set(map(type, side)) <= {str} else list(map(text, side)) for side in sides]
