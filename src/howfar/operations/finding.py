"""Approximate occurrences of patterns in a long text."""

from typing import Any, NamedTuple

import numpy as np

from howfar.items.columns import as_list, only_column
from howfar.items.packed import Sequences, lent_bytes, starts_of
from howfar.items.sequences import as_coded, as_sequences
from howfar.items.tokens import PLAIN
from howfar.measures import parameters
from howfar.measures.edit_distances import LEVENSHTEIN
from howfar.runtime.progress import Progress
from howfar.runtime.threads import Run
from howfar.shapes.occurrences.hit_loops import Texts
from howfar.shapes.occurrences.search import occurrences

_TEXTS = str, bytes, bytearray


class Hits(NamedTuple):
    """Four arrays, in order of pattern and start: `text[start:stop]` is at that distance.

    `pattern` is the position of each hit's pattern among those given.

    >>> import howfar as hf
    >>> hf.find(["cat", "dog"], "a dig, a cat", max_distance=1)
    Hits(pattern=array([0, 1]), start=array([9, 2]), stop=array([12,  5]), distance=array([0, 1]))
    """

    pattern: np.ndarray
    start: np.ndarray
    stop: np.ndarray
    distance: np.ndarray


def find(
    patterns: Any,
    text: Any,
    max_distance: int = 2,
    *,
    workers: int | None = None,
    progress: Progress = None,
) -> Hits:
    """Where one pattern, or each of a list, occurs in `text` with at most `max_distance` edits.

    Edits are Levenshtein's. The text and the patterns are strings, bytes or lists of tokens.

    An occurrence ends where ending one letter sooner or later would be no closer, and is the
    longest stretch at that distance. Of those with one start, the closest and then the longest is
    reported. Other overlapping ones all are. An occurrence has at least one letter of its pattern.

    >>> import howfar as hf
    >>> hits = hf.find("colour", "the color of colours", max_distance=1)
    >>> hits.start, hits.stop, hits.distance
    (array([ 4, 13]), array([ 9, 19]), array([1, 0]))
    """
    patterns = [patterns] if isinstance(patterns, _TEXTS) else as_list(only_column(patterns))
    if isinstance(text, list | tuple) and any(isinstance(each, _TEXTS) for each in patterns):
        raise TypeError(
            "the text is a list of tokens, so each pattern must be one too. "
            "For several texts, call find on each"
        )
    return find_in_texts(patterns, [text], max_distance, Run(workers, progress))[1]


def find_in_texts(
    patterns: Any, texts: list[Any], max_distance: int, run: Run
) -> tuple[np.ndarray, Hits]:
    """Which text each hit is in, and the hits, whose places count from that text's start."""
    max_distance = parameters.whole_number("max_distance", max_distance, 0)
    packed, whole = _packed(patterns, texts)
    for n in np.flatnonzero((packed.lengths() == 0) & (packed.missing == 0))[:1]:
        raise ValueError(f"pattern {n} is empty, and would occur everywhere")
    owners, starts, stops, distances = occurrences(LEVENSHTEIN, packed, whole, max_distance, run).T
    places: Any = whole.starts.searchsorted(starts, "right") - 1
    firsts = whole.starts[places]
    return places, Hits(owners.copy(), starts - firsts, stops - firsts, distances.copy())


def _packed(patterns: Any, texts: list[Any]) -> tuple[Sequences, Texts]:
    """Bytes and ASCII stay one byte a letter."""
    kinds = set(map(type, texts))
    if kinds == {bytes} or (kinds == {str} and all(map(str.isascii, texts))):
        coded = as_coded([patterns, [texts[0][:0]]], PLAIN)
        if isinstance(coded, list):
            content = b"".join(texts) if bytes in kinds else lent_bytes("".join(texts))
            starts = starts_of(list(map(len, texts)))
            return coded[0], Texts(np.frombuffer(content, np.uint8), starts)
    packed, whole = as_sequences([patterns, texts])
    return packed, Texts(whole.codes, whole.starts)
