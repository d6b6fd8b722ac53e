"""Spells text so that SQLite's plain `ascii` tokenizer finds the words of any script.

Stored corpora depend on this spelling, so a change here needs a new format version.
"""

import unicodedata

import regex

TOKENIZER = "ascii tokenchars '+#'"

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_INVISIBLE = regex.compile(r"(?!\u200b)\p{Default_Ignorable_Code_Point}")
_NOT_OF_A_WORD = regex.compile(r"[^\p{L}\p{M}\p{N}+#]+")
_STRAY_SIGNS = regex.compile(rf"(?<![\p{{L}}+#])[+#]+|(?<=[{_UNSPACED}])[+#]+|[+#]++(?=[A-Za-z])")
_GAP = regex.compile(rf"(?<=[{_UNSPACED}]) +(?=[{_UNSPACED}])")
_CHARACTER = regex.compile(rf"[{_UNSPACED}]")


def spelled(text: str) -> str:
    """Each character of a script without spaces becomes a word, so any run of them is a phrase.

    A `#` on its own marks where such a run was broken, so that no phrase reaches across. Signs
    stay only at the end of a word, as in C++ and C#.
    """
    plain = text.isascii()
    if not plain:
        text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
        text = _NOT_OF_A_WORD.sub(" ", _INVISIBLE.sub("", text))
    if "+" in text or "#" in text:
        text = _STRAY_SIGNS.sub(" ", text)
    return text if plain else _CHARACTER.sub(r" \g<0> ", _GAP.sub(" # ", text))


def phrase(term: str) -> str | None:
    """The FTS5 query for a term, or None if it has no word."""
    words = _NOT_OF_A_WORD.sub(" ", spelled(term)).strip()
    return f'"{words}"' if words else None
