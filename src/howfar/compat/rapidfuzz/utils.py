"""RapidFuzz's usual processor."""

import re

_NEITHER_LETTER_NOR_DIGIT = re.compile(r"[\W_]")
_OF_ASCII = bytes(ord(chr(code).lower() if chr(code).isalnum() else " ") for code in range(128)) * 2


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
