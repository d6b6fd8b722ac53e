"""How a string is cut into the tokens that a metric compares."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse
from numbers import Integral
from typing import Any

from howfar.items.cleaning import cleaned, is_punctuation
from howfar.items.folding import folded, fully_folded
from howfar.items.loops.vocabulary import UNSPACED, cut_grams, cut_word_grams, cut_words
from howfar.items.packed import Sequences, as_strings, from_strings
from howfar.items.vocabulary import OfRuns, OfTexts, Vocabulary
from howfar.runtime.locks import cached_property
from howfar.simd.primitives import Function

_UNSPACED = re.compile("[" + "".join(f"{chr(low)}-{chr(high)}" for low, high in UNSPACED) + "]")
_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}([-_]\w+)*")
_SURROGATE = re.compile("([\ud800-\udfff])")


def _check_count(n: int) -> None:
    if not isinstance(n, Integral) or n < 1:
        raise ValueError(f"n must be a whole number from 1 up, not {n!r}")


def _without_punctuation(text: str) -> str:
    return text if text.isalnum() else "".join(filterfalse(is_punctuation, text))


@dataclass(frozen=True, kw_only=True)
class Tokens(ABC):
    clean: bool = False
    """NFKC, case folding, punctuation to spaces, spaces collapsed. What that empties is missing."""
    ignore: str = ""
    """Characters to leave out."""
    fold: bool = False
    """Without letter case, width and accents, and with one form of variant letters."""

    def __post_init__(self) -> None:
        if not isinstance(self.ignore, str):
            raise TypeError(f"ignore must be a string of characters, not {self.ignore!r}")

    def __call__(self, text: str) -> Sequence[str] | None:
        """The tokens, or None if the text counts as missing."""
        return self.cut_all([text])[0]

    def cut_all(self, texts: list[str]) -> list[Any]:
        prepared = self.prepared(texts) if texts else []
        return [None if text is None else self._cut(text) for text in prepared]

    @property
    @abstractmethod
    def cutter(self) -> tuple[Function, int]:
        """What cuts a prepared text in compiled code, and its n."""

    @property
    def is_compiled(self) -> bool:
        return True

    @property
    def keeps_text(self) -> bool:
        """Whether preparing changes nothing."""
        return not (self.clean or self.ignore or self.fold)

    def prepared(self, texts: list[Any]) -> list[str | None]:
        return texts if self.keeps_text else as_strings(self.prepare_all(texts))

    def prepare_all(self, texts: list[Any]) -> Sequences:
        """The code points of strings or None, ready to be cut."""
        if self.ignore:
            texts = [text and text.translate(self._ignored) for text in texts]
        if self.fold:
            texts = [text and fully_folded(text) for text in texts]
        if self.clean:
            texts = [text if not text or text.isascii() else folded(text) for text in texts]
        prepared: Any = from_strings(texts)
        if self.clean:
            prepared = cleaned(prepared)
        if self._rewrites(prepared):
            prepared = from_strings(
                [text and self._rewritten(text) for text in as_strings(prepared)]
            )
        return prepared

    def vocabulary(self, sides: list[Sequences]) -> Vocabulary:
        """Of prepared texts."""
        return OfTexts(sides, *self.cutter)

    def _rewrites(self, texts: Sequences) -> bool:
        """Whether `_rewritten` may change any of these."""
        return self.clean and bool(self.ignore)

    def _rewritten(self, text: str) -> str | None:
        """Cleaning may bring back what is ignored, such as spaces."""
        if not (self.clean and self.ignore):
            return text
        return text.translate(self._ignored) or None

    def _cut(self, text: str) -> Sequence[str]:
        vocabulary = self.vocabulary([from_strings([text])])  # type: ignore[list-item]
        return list(map(vocabulary.tokens().__getitem__, vocabulary.sides[0].codes))

    @cached_property
    def _ignored(self) -> dict[int, None]:
        return dict.fromkeys(map(ord, self.ignore))


@dataclass(frozen=True, kw_only=True)
class Chars(Tokens):
    """Code points, or with `graphemes=True` what a reader sees as one character.

    `clean` folds letter case and width, and makes single spaces of punctuation and white space. A
    text that this empties is missing. `fold` removes differences of case, width, accents and
    variant letters. `ignore` is a string of characters to leave out.

    >>> import howfar as hf
    >>> hf.Chars(clean=True, fold=True)("José, Jr.")
    'jose jr'
    """

    graphemes: bool = False

    @property
    def cutter(self) -> tuple[Function, int]:
        return cut_grams, 1

    @property
    def is_compiled(self) -> bool:
        return not self.graphemes

    def _cut(self, text: str) -> Sequence[str]:
        if not self.graphemes:
            return text
        import regex

        return regex.findall(r"\X", text)


@dataclass(frozen=True)
class NGrams(Tokens):
    """Overlapping runs of `n` characters. A shorter string is its own single gram.

    `clean`, `ignore` and `fold` are as for `Chars`.

    >>> import howfar as hf
    >>> hf.NGrams(2)("cart")
    ['ca', 'ar', 'rt']
    """

    n: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_count(self.n)

    @property
    def cutter(self) -> tuple[Function, int]:
        return cut_grams, int(self.n)


@dataclass(frozen=True, kw_only=True)
class WordGrams(Tokens):
    """Trigrams of each word padded with a space, and bigrams of Chinese and Japanese.

    `clean`, `ignore` and `fold` are as for `Chars`.

    >>> import howfar as hf
    >>> hf.WordGrams()("a cat")
    [' a ', ' ca', 'cat', 'at ']
    """

    @property
    def cutter(self) -> tuple[Function, int]:
        return cut_word_grams, 3


@dataclass(frozen=True)
class Words(Tokens):
    """What white space separates. Chinese and Japanese are cut into words by ICU's dictionary.

    With a `language`, such as "th", all of the text goes to ICU, under that language's rules.
    With `n`, tokens are overlapping runs of so many words. A shorter text is its own single run.
    `stop_words` are left out. `clean`, `ignore` and `fold` are as for `Chars`.

    >>> import howfar as hf
    >>> hf.Words(n=2, clean=True)("To be, or not")
    ['to be', 'be or', 'or not']
    """

    stop_words: Collection[str] = ()
    language: str | None = None
    n: int = field(default=1, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_count(self.n)
        words = tuple(self.stop_words)
        if isinstance(self.stop_words, str) or not all(isinstance(word, str) for word in words):
            raise TypeError(f"stop_words must be a list of words, not {self.stop_words!r:.40}")
        if self.language is not None and not _LANGUAGE_CODE.fullmatch(str(self.language)):
            raise ValueError(f"language must be a code such as 'zh' or 'ja', not {self.language!r}")
        object.__setattr__(self, "stop_words", tuple(sorted(set(words))))

    @property
    def cutter(self) -> tuple[Function, int]:
        return cut_words, 1

    @property
    def keeps_text(self) -> bool:
        return False

    def vocabulary(self, sides: list[Sequences]) -> Vocabulary:
        words = OfTexts(sides, *self.cutter)
        return words if self.n == 1 else OfRuns(words, int(self.n))

    def _rewrites(self, texts: Sequences) -> bool:
        return super()._rewrites(texts) or bool(self.stop_words) or self._segments(texts)

    def _segments(self, texts: Sequences) -> bool:
        return bool(self.language) or texts.alphabet > min(UNSPACED)[0]

    def _rewritten(self, text: str) -> str | None:
        prepared = super()._rewritten(text)
        if not prepared:
            return prepared
        if self.language or (not prepared.isascii() and _UNSPACED.search(prepared)):
            prepared = " ".join(word for run in prepared.split() for word in self._segmented(run))
        if self.stop_words:
            prepared = " ".join(word for word in prepared.split() if word not in self._stops)
        return prepared

    def _segmented(self, run: str) -> list[str]:
        if not (self.language or _UNSPACED.search(run)):
            return [run]
        try:
            from icu4py.breakers import WordBreaker
        except ImportError:
            raise ImportError(
                "cutting Chinese or Japanese into words needs howfar's `cjk` extra: "
                'pip install ".[cjk]" in a clone, or pip install icu4py'
            ) from None
        words: list[str] = []
        for piece in filter(None, _SURROGATE.split(run)):  # ICU refuses lone surrogates
            words += [piece] if _SURROGATE.match(piece) else WordBreaker(piece, self.language or "")
        return [word for word in words if _without_punctuation(word).strip()]

    @cached_property
    def _stops(self) -> frozenset[str]:
        plain = Chars(clean=self.clean, ignore=self.ignore, fold=self.fold)
        prepared = plain.prepared(list(self.stop_words))
        return frozenset(part for word in prepared for part in (word or "").split())


@dataclass(frozen=True)
class Sounds(Tokens):
    """Each word's `code`: "soundex", "metaphone" or "nysiis". These are made for English names.

    A word with other characters than Latin letters stays as it is. `clean`, `ignore` and `fold`
    are as for `Chars`.

    >>> import howfar as hf
    >>> hf.Sounds("soundex")("Robert Rupert 42")
    ['R163', 'R163', '42']
    """

    code: str = "metaphone"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.code not in ("soundex", "metaphone", "nysiis"):
            raise ValueError(f"code must be soundex, metaphone or nysiis, not {self.code!r}")

    @property
    def cutter(self) -> tuple[Function, int]:
        return cut_words, 1

    @property
    def keeps_text(self) -> bool:
        return False

    def _rewrites(self, texts: Sequences) -> bool:
        return True

    def _rewritten(self, text: str) -> str | None:
        prepared = super()._rewritten(text)
        return prepared and " ".join(map(self._sound, prepared.split()))

    def _sound(self, word: str) -> str:
        import jellyfish

        letters = _without_punctuation(fully_folded(word)).replace(" ", "")
        if not (letters.isascii() and letters.isalpha()):
            return word
        return getattr(jellyfish, self.code)(letters) or word


@dataclass(frozen=True)
class ByFunction(Tokens):
    """What a function that was given as `tokens=` makes of each string."""

    function: Callable[[str], Iterable[Any] | None]

    @property
    def cutter(self) -> tuple[Function, int]:
        raise NotImplementedError

    @property
    def is_compiled(self) -> bool:
        return False

    def _cut(self, text: str) -> Any:
        tokens = self.function(text)
        if not isinstance(tokens, Iterable | None):
            raise TypeError(
                f"the function for tokens must give a list or a string, not {tokens!r:.40}"
            )
        return None if tokens is None else list(tokens)


PLAIN = Chars()
