"""RapidFuzz's usual processor."""

import re
from unicodedata import category

__all__ = ["default_process", "default_process_with_marks"]

_NEITHER_LETTER_NOR_DIGIT = re.compile(r"[\W_]")
_ASCII = bytes(range(128))
_PROCESSED_ASCII = _NEITHER_LETTER_NOR_DIGIT.sub(" ", _ASCII.decode()).lower().encode()
_OF_ASCII = bytes.maketrans(_ASCII, _PROCESSED_ASCII)


def default_process(sentence: str | bytes) -> str:
    """In lower case, with a space for all but letters and digits, and none at the ends.

    >>> default_process("Fish & Chips!")
    'fish   chips'
    """
    if isinstance(sentence, bytes):
        sentence = sentence.decode("latin-1")
    if not isinstance(sentence, str):
        raise TypeError(f"default_process takes a string, not {sentence!r:.40}")
    if sentence.isascii():
        return sentence.encode().translate(_OF_ASCII).strip().decode()
    return _NEITHER_LETTER_NOR_DIGIT.sub(" ", sentence).strip().lower()


def default_process_with_marks(sentence: str) -> str:
    """The same, but it keeps combining marks, and joiners inside a word.

    >>> default_process_with_marks("हिन्दी!")
    'हिन्दी'
    """
    if not isinstance(sentence, str):
        raise TypeError(f"sentence must be a string, not {sentence!r:.40}")

    def is_of_a_word(letter: str) -> bool:
        return letter.isalpha() or category(letter)[0] == "M"

    def kept(before: str, letter: str, after: str) -> str:
        joins = letter in "\u200c\u200d" and is_of_a_word(before) and is_of_a_word(after)
        return letter if letter.isalnum() or is_of_a_word(letter) or joins else " "

    padded = f" {sentence} "
    return "".join(map(kept, padded, sentence, padded[2:], strict=False)).strip().lower()
