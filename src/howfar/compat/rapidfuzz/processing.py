"""`default_process` as a part of a metric, which spares a new Python string for each choice."""

from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

from numpy import int32

from howfar.compat.rapidfuzz.percentages import Given
from howfar.compat.rapidfuzz.scorers import Scorer
from howfar.compat.rapidfuzz.texts import Processor, processed
from howfar.compat.rapidfuzz.utils import default_process
from howfar.items.loops.words import SPACE, as_given
from howfar.items.missing import is_missing
from howfar.measures.sequence import SequenceMetric
from howfar.simd.primitives import Array, Function, Lanes, get, load, put, store, where, zeros

_ZERO, _NINE, _A, _Z = map(ord, "09az")
_LOWER_CASE = 32  # the bit that capitals lack
_AT_ONCE = 8


def ready_to_score(
    how: Scorer, processor: Processor, queries: Any, choices: Any
) -> tuple[Scorer, list[Any], list[Any]]:
    """Between them, the scorer and the two lists that it gives have applied the processor."""
    if processor is default_process and isinstance(how.metric, SequenceMetric):
        left = _beyond_ascii(queries)
        right = left if choices is queries else _beyond_ascii(choices)
        return _processing_ascii(how), left, right
    left = processed(queries, processor)
    right = left if choices is queries else processed(choices, processor)
    return how, left, right


def _beyond_ascii(items: Any) -> list[Any]:
    return [x if type(x) is str and x.isascii() else _unless_missing(x) for x in items]


def _unless_missing(item: Any) -> str | None:
    return None if is_missing(item) else default_process(item)


@lru_cache(64)
def _processing_ascii(how: Scorer) -> Scorer:
    assert isinstance(how.metric, SequenceMetric)
    counting = how.metric.counting()
    return replace(how, metric=Given(replace(counting, arrange=_processing(counting.arrange))))


def _lower_or_space(codes: Lanes) -> Lanes:
    """Codes beyond ASCII stay, since Python has dealt with their texts."""
    lower = codes | _LOWER_CASE
    stays = (codes > 127) | ((codes >= _ZERO) & (codes <= _NINE))
    return where((lower >= _A) & (lower <= _Z), lower, where(stays, codes, SPACE))


def _process(text: Array, out: Array, spans: Array) -> Array:
    start, stop = 0, text.size
    while start < stop and _lower_or_space(get(text, start)) == SPACE:
        start += 1
    while start < stop and _lower_or_space(get(text, stop - 1)) == SPACE:
        stop -= 1
    size = stop - start
    if size < _AT_ONCE:
        for n in range(size):
            put(out, n, _lower_or_space(get(text, start + n)))
    else:
        for n in range(0, size, _AT_ONCE):
            at = min(n, size - _AT_ONCE)
            store(out, at, _lower_or_space(load(text, start + at, zeros(int32, _AT_ONCE))))
    return out[:size]


@cache
def _processing(arrange: Function) -> Function:
    def process_and_arrange(text: Array, out: Array, spans: Array) -> Array:
        own = _process(text, spans, spans)
        return arrange(own, out, spans[own.size :])

    return _process if arrange is as_given else process_and_arrange
