"""The loops that find candidates and measure how much of one record is in another."""

from typing import Any, NamedTuple

from howfar.compiler import Kernel
from howfar.items.loops.texts import item
from howfar.items.loops.vocabulary import SPACED_SCRIPT, UNSPACED_SCRIPT, cut_word_grams, script_at
from howfar.simd.primitives import Array, get, put

# What `measure_overlap` sums for a pair.
GRAMS, GRAMS_FOUND, WORDS, WORDS_FOUND, CODES, CODES_FOUND, CODE_GRAMS_FOUND = range(7)
COMPARABLE, COMPARABLE_FOUND, WORST_WORD, BEST_WORD, WORST_CODE, BEST_CODE, SUMS = range(7, 14)
_SHORT_CODE = 4
_UNLIKE, _MOST_SWAPPED = 0.6, 3  # two Chinese characters are in three bigrams


def cut_words_or_bigrams(text: Array, at: int, n: int, buffer: Array) -> Any:
    """Chinese and Japanese have no spaces, so each pair of neighbours stands for a word."""
    if script_at(text, at) != SPACED_SCRIPT:
        return cut_word_grams(text, at, n, buffer)
    stop = at + 1
    while script_at(text, stop) == SPACED_SCRIPT:
        stop += 1
    return text[at:stop], stop


def cut_grams_or_characters(text: Array, at: int, n: int, buffer: Array) -> Any:
    if script_at(text, at) == UNSPACED_SCRIPT:
        return text[at : at + 1], at + 1
    return cut_word_grams(text, at, n, buffer)


class Tokens(NamedTuple):
    """Each value's words or each word's grams."""

    codes: Array
    starts: Array
    weights: Array


class Marks(NamedTuple):
    """For each word and each gram: the last pair that had it, and a bit for each column."""

    words: Array
    grams: Array


def _mark(marks: Array, token: int, pair: int, column: int) -> None:
    earlier = get(marks, token)
    mark = earlier if earlier >> 32 == pair else pair << 32
    put(marks, token, mark | (1 << column))


def _columns_with(marks: Array, token: int, pair: int) -> int:
    mark = get(marks, token)
    return mark & 0xFFFFFFFF if mark >> 32 == pair else 0


def _add(sums: Array, at: int, amount: float) -> None:
    put(sums, at, get(sums, at) + amount)


def _keep_larger(sums: Array, at: int, amount: float) -> None:
    put(sums, at, max(float(get(sums, at)), amount))


@Kernel
def measure_overlap(
    own: Array,
    other: Array,
    words: Tokens,
    grams: Tokens,
    is_code: Array,
    initials: Array,
    is_short: Array,
    marks: Marks,
    first: int,
    sums: Array,
    shares: Array,
    swaps: Array,
) -> None:
    """Looks for the words and grams of each `own` row of values in the `other`.

    `sums` are over the short columns, whose tokens may be found in any column. `shares` has, for
    each column, how much of it is found in the same one. `swaps` is odd for a cell that is all
    found but for a few quite unlike words, and has a bit for each of their initials. Pairs are
    numbered from `first`.
    """
    for n in range(len(own)):
        pair, total = first + n, sums[n]
        for column in range(own.shape[1]):
            for word in item(words.codes, words.starts, get(other[n], column)):
                _mark(marks.words, word, pair, column)
                for gram in item(grams.codes, grams.starts, word):
                    _mark(marks.grams, gram, pair, column)
        for column in range(own.shape[1]):
            in_all, anywhere, in_place = 0.0, 0.0, 0.0
            kept, lost, swap = 0, 0, 1
            for word in item(words.codes, words.starts, get(own[n], column)):
                size, found = 0.0, 0.0
                for gram in item(grams.codes, grams.starts, word):
                    weight = float(get(grams.weights, gram))
                    places = _columns_with(marks.grams, gram, pair)
                    size += weight
                    found += weight * (places != 0)
                    in_place += weight * ((places >> column) & 1)
                in_all += size
                anywhere += found
                if not get(is_short, column):
                    continue
                weight = float(get(words.weights, word))
                share = found / size
                whole = 1.0 if _columns_with(marks.words, word, pair) else 0.0
                # 1995 is no typo of 1996, nor VII of VIII.
                if get(is_code, word) and item(grams.codes, grams.starts, word).size <= _SHORT_CODE:
                    share = whole
                if whole:
                    kept += 1
                else:
                    lost += 1 if share < _UNLIKE else _MOST_SWAPPED + 1
                    swap |= get(initials, word)
                lacking = weight * (1.0 - share) * (1.0 - share) * (get(other[n], column) != 0)
                _add(total, WORDS, weight)
                _add(total, WORDS_FOUND, weight * whole)
                _keep_larger(total, BEST_WORD, weight * whole)
                _keep_larger(total, WORST_WORD, lacking)
                if get(is_code, word):
                    _add(total, CODES, size)
                    _add(total, CODES_FOUND, size * whole)
                    _add(total, CODE_GRAMS_FOUND, found)
                    _keep_larger(total, BEST_CODE, size * share * share * share)
                    _keep_larger(total, WORST_CODE, (1.0 - whole) * (get(other[n], column) != 0))
            put(swaps[n], column, swap if kept and 0 < lost <= _MOST_SWAPPED else 0)
            put(shares[n], column, in_place / in_all if in_all else 0.0)
            if get(is_short, column):
                _add(total, GRAMS, in_all)
                _add(total, GRAMS_FOUND, anywhere)
                if get(other[n], column):
                    _add(total, COMPARABLE, in_all)
                    _add(total, COMPARABLE_FOUND, anywhere)


class Lists(NamedTuple):
    starts: Array
    members: Array


def _insert(scores: Array, score: float) -> int:
    """Into a list that is best first, whose last drops out. Gives the place."""
    at = scores.size - 1
    while at and get(scores, at - 1) < score:
        put(scores, at, get(scores, at - 1))
        at -= 1
    put(scores, at, score)
    return at


@Kernel
def best_sharers(
    start: int,
    keys: Lists,
    holders: Lists,
    weights: Array,
    scales: Array,
    blocks: Array,
    sums: Array,
    met: Array,
    others: Array,
    scores: Array,
) -> None:
    """For each record from `start` on, the others that share the most weight of keys with it."""
    for n in range(len(others)):
        record, count = start + n, 0
        for key in item(keys.members, keys.starts, record):
            weight = get(weights, key)
            for other in item(holders.members, holders.starts, key):
                put(met, count, other)
                count += get(sums, other) == 0.0
                put(sums, other, get(sums, other) + weight)
        best, chosen = scores[n], others[n]
        for other in met[:count]:
            score = get(sums, other) * get(scales, other) * get(scales, record)
            put(sums, other, 0.0)
            if score <= get(best, best.size - 1) or other == record:
                continue
            if get(blocks, other) == get(blocks, record):
                at = _insert(best, score)
                for later in range(best.size - 1, at, -1):
                    put(chosen, later, get(chosen, later - 1))
                put(chosen, at, other)


@Kernel
def keep_highest(records: Array, scores: Array, highest: Array) -> None:
    for n in range(records.size):
        best = highest[get(records, n)]
        if get(scores, n) > get(best, best.size - 1):
            _insert(best, get(scores, n))


@Kernel
def take_in_turn(left: Array, right: Array, rows: Array, used: Array, taken: Array) -> None:
    """Each pair of records takes the rows that both still have: how many, and from where."""
    for n in range(left.size):
        a, b = get(left, n), get(right, n)
        count = min(get(rows, a) - get(used, a), get(rows, b) - get(used, b))
        put(taken[0], n, count)
        put(taken[1], n, get(used, a))
        put(taken[2], n, get(used, b))
        put(used, a, get(used, a) + count)
        put(used, b, get(used, b) + count)
