"""How a string is cut into the tokens that a metric compares."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

# Han, kana and their extensions, which are written without spaces.
UNSPACED = re.compile(
    "[\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff]"
)
_SURROGATE = re.compile("([\ud800-\udfff])")


class _PunctuationToSpace(dict[int, int]):
    """A table for `str.translate` that looks each character up once."""

    def __missing__(self, code: int) -> int:
        self[code] = ord(" ") if unicodedata.category(chr(code)).startswith("P") else code
        return self[code]


_PUNCTUATION = _PunctuationToSpace()


def cleaned(text: str) -> str:
    # Folding the case can undo the normal form, and normalizing can bring capitals.
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    return " ".join(folded.translate(_PUNCTUATION).split())


@dataclass(frozen=True, kw_only=True)
class Tokens(ABC):
    clean: bool = False
    """NFKC, case folding, punctuation to spaces, spaces collapsed. What that empties is missing."""
    ignore: str = ""
    """Characters to leave out."""

    def __post_init__(self) -> None:
        if not isinstance(self.ignore, str):
            raise TypeError(f"ignore must be a string of characters, not {self.ignore!r}")

    def __call__(self, text: str) -> Sequence[str] | None:
        """The tokens, or None if the text counts as missing."""
        prepared = self.prepare(text)
        return None if prepared is None else self.cut(prepared)

    def prepare(self, text: str) -> str | None:
        if self.ignore:
            text = text.translate(self._ignored)
        if not self.clean:
            return text
        # Cleaning may bring back what is ignored, such as spaces.
        text = cleaned(text)
        return (text.translate(self._ignored) if self.ignore else text) or None

    @abstractmethod
    def cut(self, text: str) -> Sequence[str]: ...

    @cached_property
    def _ignored(self) -> dict[int, None]:
        return dict.fromkeys(map(ord, self.ignore))


@dataclass(frozen=True, kw_only=True)
class Chars(Tokens):
    """Code points, or with `graphemes=True` what a reader sees as one character."""

    graphemes: bool = False

    def cut(self, text: str) -> Sequence[str]:
        if not self.graphemes:
            return text
        import regex

        return regex.findall(r"\X", text)


@dataclass(frozen=True)
class NGrams(Tokens):
    """Overlapping runs of `n` characters. A shorter string is its own single gram."""

    n: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.n, Integral) or self.n < 1:
            raise ValueError(f"n must be a whole number from 1 up, not {self.n!r}")

    def cut(self, text: str) -> Sequence[str]:
        return [text[at : at + self.n] for at in range(max(len(text) - self.n + 1, bool(text)))]


@dataclass(frozen=True)
class Words(Tokens):
    """What white space separates. Chinese and Japanese are cut into words by ICU's dictionary.

    With a `language`, such as "th", all of the text goes to ICU, under that language's rules.
    """

    stop_words: Collection[str] = ()
    language: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        words = tuple(self.stop_words)
        if isinstance(self.stop_words, str) or not all(isinstance(word, str) for word in words):
            raise TypeError(f"stop_words must be a list of words, not {self.stop_words!r:.40}")
        if self.language is not None and not re.fullmatch(
            r"[a-z]{2,3}([-_]\w+)*", str(self.language)
        ):
            raise ValueError(f"language must be a code such as 'zh' or 'ja', not {self.language!r}")
        object.__setattr__(self, "stop_words", tuple(sorted(set(words))))

    def cut(self, text: str) -> Sequence[str]:
        words = text.split()
        if self.language or (not text.isascii() and UNSPACED.search(text)):
            words = [word for run in words for word in self._segmented(run)]
        return [word for word in words if word not in self._stops] if self.stop_words else words

    def _segmented(self, run: str) -> list[str]:
        if not (self.language or UNSPACED.search(run)):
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
        return [word for word in words if word.translate(_PUNCTUATION).strip()]

    @cached_property
    def _stops(self) -> frozenset[str]:
        prepared = (self.prepare(word) or "" for word in self.stop_words)
        return frozenset(part for word in prepared for part in word.split())


PLAIN = Chars()
