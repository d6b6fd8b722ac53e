"""Spellings that a reader takes for the same: letter case, width, accents and variant letters."""

import re
import unicodedata
from functools import cache
from typing import Any


def folded(text: str) -> str:
    """Without differences of letter case or width, and without invisible characters."""
    if text.isascii():
        return text.lower()
    # Folding the case can undo the normal form, and normalizing can bring capitals.
    text = unicodedata.normalize("NFKC", _invisible().sub("", text)).casefold()
    # Turkish pairs I with ı and İ with i, so only one letter for all four suits every language.
    return unicodedata.normalize("NFKC", text.replace("ı", "i").replace("i\u0307", "i"))


@cache
def _invisible() -> Any:
    import regex

    return regex.compile(r"\p{Default_Ignorable_Code_Point}")


# Accents, and the vowel marks of Hebrew and Arabic. Those of kana and Indic scripts make letters.
_OPTIONAL_MARKS = range(0x0300, 0x0370), range(0x0590, 0x0700), range(0x08D3, 0x0900)
_LATIN = re.compile(r"LATIN SMALL (?:LETTER|LIGATURE) ([A-Z]|AE|OE)(?: WITH .*)?")
# Arabic and Persian keyboards give these for one another, and the last only stretches a word.
_ARABIC = {"ي": "ی", "ى": "ی", "ك": "ک", "ة": "ه", "ە": "ه", "ہ": "ه", "ٱ": "ا", "ـ": ""}


class _PlainLetters(dict[int, str]):
    """A table for `str.translate` that looks each character up once."""

    def __missing__(self, code: int) -> str:
        parts = unicodedata.normalize("NFD", chr(code))
        self[code] = unicodedata.normalize("NFC", "".join(map(_plain, parts)))
        return self[code]


def _plain(letter: str) -> str:
    name = unicodedata.name(letter, "")
    is_mark = unicodedata.category(letter) == "Mn"
    if is_mark and any(ord(letter) in block for block in _OPTIONAL_MARKS):
        return ""
    if letter.isdecimal():
        return str(int(letter))
    if latin := _LATIN.fullmatch(name):
        return latin[1].lower()
    if name.startswith("CJK UNIFIED"):
        return _to_simplified().convert(letter)
    return _ARABIC.get(letter, letter)


@cache
def _to_simplified() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")


_PLAIN_LETTERS = _PlainLetters()


def fully_folded(text: str) -> str:
    """`folded`, without accents, and with one form of each Arabic, Persian and Chinese letter."""
    return text.lower() if text.isascii() else folded(text).translate(_PLAIN_LETTERS)
