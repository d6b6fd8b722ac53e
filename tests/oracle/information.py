"""NCD by an encoder that lists its tokens, with their decoder, and NGD by reading the documents."""

from collections import Counter
from itertools import accumulate
from math import floor, inf, log2, nan

import mpmath
import zstandard

from tests.specimens import DOCUMENTS


def hit_scores(metric, a, b):
    def count(*terms):
        return sum(all(f" {term} " in f" {text} " for term in terms) for text in DOCUMENTS)

    distance = ngd(count(a), count(b), count(a, b), len(DOCUMENTS))
    return distance, 1 / (1 + distance)


def ngd(fa, fb, fab, n):
    if not (fa and fb and fab):
        return inf if fa and fb else nan
    with mpmath.workdps(50):
        log = mpmath.log
        return float((log(max(fa, fb)) - log(fab)) / (log(n) - log(min(fa, fb))))


def compression_scores(metric, a, b):
    if a is None or b is None:
        return nan, nan
    a, b = (x.encode("utf-8", "surrogatepass") if isinstance(x, str) else x for x in (a, b))
    if a == b:
        return 0, 1
    if metric.symmetric:
        b, a = sorted([a, b], key=lambda x: (len(x), x))
    if metric.compressor == "zstd":
        alone, joint = [len(zstandard.compress(x)) for x in (a, b)], len(zstandard.compress(a + b))
    else:
        first, second = Part(a), Part(b)
        alone, joint = [first.size, second.size], first.size + second.after(first)[1]
    distance = (joint - min(alone)) / max(alone)
    return distance, 1 - distance


def _cost(number):
    return floor(log2(number) * 256)


def _gamma_bits(number):
    return 2 * number.bit_length() - 1


def _length_bits(length):
    return _gamma_bits(length + 3) - 2


def _copy_cost(source_size, length):
    dropped = max(source_size.bit_length() - 13, 0)
    return (4 + dropped + _length_bits(length)) * 256 + _cost((source_size >> dropped) + 1) + 1


def _shared(a, b):
    return next(
        (n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b))
    )


def chances(text):
    """Each byte's weight and the total weight, which a decoder knows from the bytes before it."""
    counts = Counter()
    for byte in text:
        yield counts[byte] + 1, counts.total() + 256
        counts[byte] += 4
        if counts.total() + 256 > 2**14:
            counts = Counter({symbol: count // 2 for symbol, count in counts.items()})


class Part:
    """An item under 2 MB. A token is a byte, or a copy: (from the first part?, start, length)."""

    def __init__(self, text):
        self.text = text
        sample = text[:: len(text) >> 11 | 1]
        costs = (
            _cost(min(256 + 4 * n, 2**14)) - _cost(min(4 * sample[:n].count(byte), 2**14 - 256) + 1)
            for n, byte in enumerate(sample)
        )
        self.rate = 50 + sum(costs) // max(len(sample), 1)
        self.gram = min(max((_copy_cost(len(text), 8) + 3 * self.rate // 4) // self.rate, 2), 64)
        self._parse()
        while self.gram < 64 and 4 * len(self.table) < len(self.tokens) - self.gram:
            self.gram = min(2 * self.gram, 64)
            self._parse()
        self.size = sum(self.costs) + _gamma_bits(len(text) + 1) * 256

    def _hashed(self, gram):
        mixed = 0
        for at in [*range(0, len(gram) - 8, 8), max(len(gram) - 8, 0)]:
            mixed = (
                (mixed ^ int.from_bytes(gram[at : at + 8], "little")) * 0x2545F4914F6CDD1D % 2**64
            )
        return mixed >> 63 - (len(self.text) + 32).bit_length(), mixed >> 32 & 1023

    def _source(self, gram):
        slot, tag = self._hashed(gram)
        known_tag, place = self.table.get(slot, (None, None))
        return place if known_tag == tag and len(gram) == self.gram else None

    def _parse(self):
        text, self.table, self.tokens, self.costs, self.ends = self.text, {}, [], [], [0]
        for at, (weight, total) in enumerate(chances(text)):
            gram = text[at : at + self.gram]
            if at == self.ends[-1]:
                token, cost, length = text[at], 51 + _cost(total) - _cost(weight), 1
                if (source := self._source(gram)) is not None:
                    shared = _shared(text[source:], text[at:])
                    if shared * self.rate > _copy_cost(len(text), shared):
                        token = False, source, shared
                        cost = _copy_cost(len(text), shared)
                        length = shared
                self.tokens.append(token)
                self.costs.append(cost)
                self.ends.append(at + length)
            if len(gram) == self.gram:
                slot, tag = self._hashed(gram)
                self.table[slot] = tag, at

    def after(self, first):
        """The tokens and the size of this item as a second part."""
        text, spans = self.text, list(zip(self.ends, self.ends[1:], self.costs, strict=False))
        copies, size, at, earliest = [], self.size, 0, 0
        while at + first.gram <= len(text):
            if (source := first._source(text[at : at + first.gram])) is None:
                at += 1
                continue
            stop = at + _shared(first.text[source:], text[at:])
            back = _shared(first.text[:source][::-1], text[earliest:at][::-1])
            start = at - back
            gain = sum(cost for low, high, cost in spans if start <= low and high <= stop)
            gain -= _copy_cost(len(first.text), stop - start)
            if gain > 0:
                copies.append((start, stop, source - back))
                size, at, earliest = size - gain, stop, stop
            else:
                at = max(at + 1, stop - first.gram + 1)
                earliest = max(earliest, at - 256)
        return list(self._merged(copies)), size

    def _merged(self, copies):
        done = 0
        for start, stop, source in [*copies, (len(self.text), None, None)]:
            for low, high, token in zip(self.ends, self.ends[1:], self.tokens, strict=False):
                if (kept := min(high, start) - max(low, done)) > 0:
                    yield (
                        token
                        if isinstance(token, int)
                        else (False, token[1] + max(done - low, 0), kept)
                    )
            if stop is not None:
                yield True, source, stop - start
                done = stop


def decoded(tokens, first=b""):
    text = bytearray()
    for token in tokens:
        if isinstance(token, int):
            text.append(token)
            continue
        from_first, start, length = token
        for at in range(start, start + length):
            text.append((first if from_first else text)[at])
    return bytes(text)


def ideal_bits(tokens, text, first=b""):
    """Minus the logarithm of the tokens' probability, which an arithmetic coder reaches."""
    odds, bits = list(chances(text)), _gamma_bits(len(text) + 1)
    places = accumulate((1 if isinstance(token, int) else token[2] for token in tokens), initial=0)
    for token, at in zip(tokens, places, strict=False):
        if isinstance(token, int):
            bits += log2(8 / 7 * odds[at][1] / odds[at][0])
        else:
            bits += log2(16 * len(first if token[0] else text)) + _length_bits(token[2])
    return bits
