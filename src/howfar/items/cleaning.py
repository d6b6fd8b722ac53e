"""What `clean=True` does to texts whose letter case and width are folded, or that are ASCII."""

import unicodedata

import numpy as np

from howfar.items.loops import cleaning
from howfar.items.packed import Sequences, packed

_DASHES = "\u2010\u2011\u2012\u2013\u2212"
_BLOCK = 128
_TABLE = np.zeros(0x110000, np.int32)
"""Filled a block at a time, as texts need them."""


def is_punctuation(letter: str) -> bool:
    return unicodedata.category(letter).startswith("P")


def _entry(letter: str) -> int:
    if letter in _DASHES:
        letter = "-"
    elif letter.isascii():
        letter = letter.lower()
    traits = (
        (cleaning.SEPARATOR * (letter.isspace() or is_punctuation(letter)))
        | (cleaning.WORD * (letter.isalnum() or letter == "_"))
        | (cleaning.DIGIT * letter.isdecimal())
        | (cleaning.CURRENCY * (letter in "$£¥" or "₠" <= letter <= "₿"))
        | (cleaning.SIGN * (letter in "-.%#"))
    )
    return (ord(letter) << cleaning.TRAIT_BITS) | traits


def cleaned(texts: Sequences) -> Sequences:
    """Overwrites the arrays of `texts`."""
    codes, starts, missing, alphabet, _ = texts
    lasts = np.array([_BLOCK - 1])
    if alphabet > _BLOCK:
        blocks = np.bincount(codes[codes >= _BLOCK] // _BLOCK)
        lasts = np.append(lasts, np.flatnonzero(blocks) * _BLOCK + _BLOCK - 1)
    for last in lasts[_TABLE[lasts] == 0].tolist():
        block = range(last + 1 - _BLOCK, last + 1)
        _TABLE[block.start : block.stop] = [_entry(chr(code)) for code in block]
    cleaning.clean_in_place(codes, starts, missing, _TABLE)
    return packed(codes[: starts[-1]], starts, missing, max(alphabet, _BLOCK))
