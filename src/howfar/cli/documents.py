"""The default for finding the duplicates in a folder."""

from dataclasses import dataclass

from howfar.cli.sides import Side
from howfar.cli.terminal import say
from howfar.items.packed import Sequences
from howfar.items.tokens import Tokens
from howfar.items.vocabulary import OfRuns, OfTexts, Vocabulary
from howfar.linking.loops import cut_words_or_bigrams
from howfar.measures.sets import Jaccard
from howfar.runtime.memory import require_memory
from howfar.simd.primitives import Function

_SAMPLED_FILES, _SAMPLED_LETTERS = 50, 2000
_LONGEST_USUAL_WORD = 25
_BYTES_A_LETTER = 16


@dataclass(frozen=True, kw_only=True)
class Phrases(Tokens):
    """Runs of three words, like `Words(n=3)`. For Chinese and Japanese it needs no dictionary."""

    @property
    def cutter(self) -> tuple[Function, int]:
        return cut_words_or_bigrams, 3

    def vocabulary(self, sides: list[Sequences]) -> Vocabulary:
        return OfRuns(OfTexts(sides, *self.cutter), 3)


BY_PHRASES = Jaccard(tokens=Phrases(clean=True))


def documents_in(side: Side) -> list[str] | None:
    """Each file's text, or None unless the folder holds texts of words."""
    texts, size = [], 0
    for path in side.table.items:
        try:
            texts.append(side.file_text(path))
        except ValueError:
            say(f"{path} is not text, or needs --encoding. So files are compared by ncd, slowly")
            return None
        size += len(texts[-1])
    sample = [text[:_SAMPLED_LETTERS] for text in texts[:: len(texts) // _SAMPLED_FILES + 1]]
    words = OfTexts([BY_PHRASES.tokens.prepare_all(sample)], *BY_PHRASES.tokens.cutter).sides[0]
    if sum(map(len, sample)) > _LONGEST_USUAL_WORD * len(words.codes):
        return None  # such as genomes
    require_memory(_BYTES_A_LETTER * size, "comparing these texts", "-m ncd reads them in parts")
    return texts
