"""Words as the token scorers see them: runs of anything but white space, in code point order."""

from functools import cache

from howfar.compiler import Kernel
from howfar.items.loops.texts import item
from howfar.simd.primitives import Array, Function, get, put

SPACE = ord(" ")
_RARE_SPACES = (0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000)


def is_space(code: int) -> bool:
    """As `str.split` has it."""
    if code < 0x85:
        return (28 <= code <= SPACE) | (9 <= code <= 13)
    return code <= 0x3000 and (0x2000 <= code <= 0x200A or code in _RARE_SPACES)


def order(a: Array, a_start: int, a_stop: int, b: Array, b_start: int, b_stop: int) -> int:
    """Negative, zero or positive as one word comes before, equals or follows another."""
    for n in range(min(a_stop - a_start, b_stop - b_start)):
        if get(a, a_start + n) != get(b, b_start + n):
            return get(a, a_start + n) - get(b, b_start + n)
    return (a_stop - a_start) - (b_stop - b_start)


def append_word(out: Array, size: int, source: Array, start: int, stop: int) -> int:
    """Add a word to a text of `size`, spaced from any before. Returns the new size."""
    if size:
        put(out, size, SPACE)
        size += 1
    for n in range(stop - start):
        put(out, size + n, get(source, start + n))
    return size + stop - start


def word_end(text: Array, start: int) -> int:
    while start < text.size and get(text, start) != SPACE:
        start += 1
    return start


def as_given(text: Array, out: Array, spans: Array) -> Array:
    return text


@cache
def sorting_words(distinct: bool) -> Function:
    """`arrange(text, out, scratch)`: the words in order, joined by spaces, as a part of `out`."""

    def arrange(text: Array, out: Array, spans: Array) -> Array:
        edges, inside = 0, False
        for n in range(text.size):
            put(spans, edges, n)
            edges += inside == is_space(get(text, n))
            inside = (edges & 1) == 1
        put(spans, edges, text.size)
        count = (edges + 1) // 2

        gap = 1  # Shell's sort, which is plain insertion for a sentence
        while gap < count // 9:
            gap = 3 * gap + 1
        while gap:
            for n in range(gap, count):
                start, stop = get(spans, 2 * n), get(spans, 2 * n + 1)
                at = n
                while at >= gap:
                    other_start = get(spans, 2 * (at - gap))
                    other_stop = get(spans, 2 * (at - gap) + 1)
                    if order(text, other_start, other_stop, text, start, stop) <= 0:
                        break
                    put(spans, 2 * at, other_start)
                    put(spans, 2 * at + 1, other_stop)
                    at -= gap
                put(spans, 2 * at, start)
                put(spans, 2 * at + 1, stop)
            gap //= 3

        size = last_start = last_stop = 0
        for n in range(count):
            start, stop = get(spans, 2 * n), get(spans, 2 * n + 1)
            if not distinct or order(text, last_start, last_stop, text, start, stop):
                size = append_word(out, size, text, start, stop)
            last_start, last_stop = start, stop
        return out[:size]

    return arrange


@cache
def arranging_all(arrange: Function) -> Kernel:
    def arrange_all(
        codes: Array, starts: Array, spans: Array, out: Array, out_starts: Array
    ) -> None:
        put(out_starts, 0, 0)
        for n in range(starts.size - 1):
            at = get(out_starts, n)
            put(out_starts, n + 1, at + arrange(item(codes, starts, n), out[at:], spans).size)

    return Kernel(arrange_all)
