"""The values of all columns under one numbering, with their words and how rare each is."""

import re
from zlib import crc32

import numpy as np
import polars as pl

from howfar.items.packed import Sequences, starts_of
from howfar.items.sequences import as_sequences
from howfar.items.vocabulary import OfTexts
from howfar.linking.loops import Tokens, cut_grams_or_characters, cut_words_or_bigrams
from howfar.linking.records import UNSEEN_ROWS, Column, Records
from howfar.linking.spelling import Kind
from howfar.measures.edit_distances import OSA
from howfar.runtime.threads import Run
from howfar.shapes.alignment.comparison import SequenceComparison

# Characters of a value that are cut into words, and whose edits are counted.
_MOST_CUT, MOST_EDITED = 2000, 100
_FIRST_OF_CJK = 0x3000
_MISSING = pl.Series([""])


class Lexicon:
    """Value 0 is the missing one."""

    def __init__(self, records: Records, run: Run) -> None:
        columns = records.columns
        self._rows = records.size + UNSEEN_ROWS
        firsts = 1 + starts_of([len(column.values) for column in columns])
        self.cells = np.stack(
            [
                np.where(c.cells < 0, 0, c.cells + first)
                for c, first in zip(columns, firsts, strict=False)
            ],
            axis=1,
            dtype=np.int32,
        )
        self.firsts = firsts
        self.is_text = np.array([column.kind is Kind.TEXT for column in columns])
        self.is_number = np.array([column.kind is Kind.NUMBER for column in columns])
        is_short = np.array([column.kind is not Kind.LONG_TEXT for column in columns])
        spelled = is_short & ~self.is_number
        # A price beside a name would pass for a rare word.
        self.is_short = spelled if spelled.sum() >= self.is_number.sum() else is_short
        self.is_short |= not spelled.any()

        self.counts = np.concatenate([[0], *(column.counts for column in columns)])
        self.before = starts_of(self.counts)
        """How many cells have a lower value."""
        self.surprise = self.surprise_at(self.counts)
        self.surprise[0] = 0
        totals = np.add.reduceat(self.surprise * self.counts, firsts[:-1])
        self.information = (totals / np.add.reduceat(self.counts, firsts[:-1])).astype(np.float32)
        """For each column, the mean surprise of its cells."""
        self.usual_information = totals.sum() / records.size

        self.numbers = np.concatenate([[np.nan], *map(_numbers, columns)])
        steps = [self._cut_into_words, self._ready_for_edits]
        run.map(lambda step: step(columns), steps, run.threads_for(200 * len(self.counts)), 0)

    def _cut_into_words(self, columns: list[Column]) -> None:
        values = pl.concat([_MISSING, *(_abridged(column.values) for column in columns)])
        words = OfTexts(as_sequences([values]), cut_words_or_bigrams, 3)
        spellings = words.spellings()
        grams = OfTexts([spellings], cut_grams_or_characters, 3)
        self.words, self.word_counts = self._weighted(words.sides[0], self.counts)
        self.grams, self.gram_counts = self._weighted(grams.sides[0], self.word_counts[:-1])
        self.is_code = _are_codes(spellings)
        # A typo or an abbreviation keeps a word's first letter. That says nothing of other words.
        firsts = spellings.codes[spellings.starts[:-1]].astype(np.int64)
        has_initial = (self.is_code == 0) & (firsts < _FIRST_OF_CJK)
        self.initials = np.where(has_initial, 2 << (firsts % 61), 0)
        """A bit for each word's first letter. The lowest is left to `measure_overlap`."""

    def _ready_for_edits(self, columns: list[Column]) -> None:
        squeezed = pl.concat([_MISSING, *map(_squeezed, columns)])
        (self._letters,) = as_sequences([squeezed])
        self.edits = SequenceComparison(self._letters, self._letters, OSA().counting(), True)
        self.sizes = squeezed.str.len_bytes().to_numpy()

    def halves(self, column: int) -> list[np.ndarray]:
        """For each record, numbers for the start and the end of its value, or 0."""
        letters, cells = self._letters, self.cells[:, column]
        starts, stops = letters.starts[cells], letters.starts[cells + 1]
        first, last = self.firsts[column : column + 2].tolist()
        size = int(np.clip(np.median(letters.lengths(range(first, last))) // 2, 1, 8))
        halves = [np.zeros(len(cells), np.int64), np.zeros(len(cells), np.int64)]
        for step in range(size):
            for half, places in enumerate((starts + step, stops - 1 - step)):
                letter = letters.codes.take(places, mode="clip") * (step < stops - starts)
                halves[half] = halves[half] * 1_000_003 + letter
        return halves

    def surprise_at(self, counts: np.ndarray) -> np.ndarray:
        """Of meeting what so many records have: 1 for a single one, and near 0 for all."""
        nats = np.log(self._rows / np.clip(counts, 1, self._rows)) + 0.5
        return (nats / (np.log(self._rows) + 0.5)).astype(np.float32)

    def _weighted(self, tokens: Sequences, uses: np.ndarray) -> tuple[Tokens, np.ndarray]:
        counts = np.bincount(tokens.codes, np.repeat(uses, tokens.lengths()), tokens.alphabet)
        return Tokens(tokens.codes, tokens.starts, self.surprise_at(counts) ** 2), counts


def _abridged(values: pl.Series) -> pl.Series:
    """Very long texts have nearly all grams, and so would all be alike."""
    long = (values.str.len_chars() > _MOST_CUT).arg_true()
    if not len(long):
        return values
    return values.clone().scatter(long, list(map(_sample_of_words, values[long])))


def _sample_of_words(text: str) -> str:
    """From all over it. A word goes by its neighbours, so a shared passage gives the same words."""
    words = re.findall(r"\S{1,30}", text)
    runs = {" ".join(words[n : n + 3]): word for n, word in enumerate(words)}
    drawn = sorted(runs, key=lambda run: crc32(run.encode()))
    return " ".join(map(runs.__getitem__, drawn))[:_MOST_CUT].rstrip()


def _squeezed(column: Column) -> pl.Series:
    """Without spaces, but for those that part the numbers in a text."""
    values = column.values
    if column.kind is not Kind.CODE:
        values = values.str.replace_all(r"(\d) (\d)", "${1}_${2}")
    return values.str.replace_all(" ", "", literal=True).str.head(MOST_EDITED)


def _numbers(column: Column) -> np.ndarray:
    if column.kind is not Kind.NUMBER:
        return np.full(len(column.values), np.nan)
    return column.values.cast(pl.Float64, strict=False).to_numpy()


def _are_codes(words: Sequences) -> np.ndarray:
    """Words with a digit, and Roman numerals."""
    letters, firsts = words.codes, words.starts[:-1]
    has_digit = np.logical_or.reduceat((letters >= ord("0")) & (letters <= ord("9")), firsts)
    is_roman = (letters == ord("i")) | (letters == ord("v")) | (letters == ord("x"))
    return (has_digit | np.logical_and.reduceat(is_roman, firsts)).view(np.uint8)
