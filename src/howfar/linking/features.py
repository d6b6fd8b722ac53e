"""What is measured of a pair of records: as a whole, and column by column."""

import threading

import numpy as np

from howfar.linking import loops
from howfar.linking.lexicon import MOST_EDITED, Lexicon
from howfar.runtime.threads import Run, cut

OF_ROWS = (
    "constant",
    "cosine",
    "cosine squared",
    "contained",
    "comparable",
    "words",
    "words contained",
    "found",
    "best word",
    "word replaced",
    "word added",
    "have codes",
    "codes",
    "code grams",
    "best code",
    "code replaced",
    "edits",
    "equal",
    "conflict",
    "conflicts",
    "worst conflict",
    "evidence",
    "much evidence",
    "compared",
    "columns",
    "lone word replaced",
    "lone code replaced",
    "swapped",
    "only swapped",
    "identical",
)
"""The features that every table has."""
OF_A_COLUMN = 4
"""So many more follow for each column: whether both records have it, its likeness by grams and by
edits, and the surprise of equal values."""
COSINE, IDENTICAL = OF_ROWS.index("cosine"), OF_ROWS.index("identical")
_AT_ONCE = 2**14


class Features:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._of_thread = threading.local()

    def of_pairs(self, left: np.ndarray, right: np.ndarray, found: np.ndarray, run: Run) -> None:
        """Writes a row for each feature."""
        cells = self._lexicon.cells

        def measure(part: range) -> None:
            at = slice(part.start, part.stop)
            found[:, at] = self.of_cells(cells[left[at]], cells[right[at]])

        threads = run.threads_for(2000 * len(left))
        run.map(measure, cut(range(len(left)), _AT_ONCE), threads, 0)

    def of_cells(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """For two arrays with a row of values for each pair."""
        lexicon = self._lexicon
        a_sums, a_shares, a_swaps = self._overlap(a, b)
        b_sums, b_shares, b_swaps = self._overlap(b, a)
        a, b = a.T.copy(), b.T.copy()
        both = (a > 0) & (b > 0)
        grams = np.sqrt(a_shares * b_shares)
        edits = ((a == b) & both).astype(np.float32)
        for column, is_number in enumerate(lexicon.is_number):
            differ = np.flatnonzero(both[column] & (a[column] != b[column]))
            x, y = a[column, differ].astype(np.int64), b[column, differ].astype(np.int64)
            if is_number:
                edits[column, differ] = self._closeness(x, y)
                grams[column, differ] = _ratio(lexicon.numbers[x], lexicon.numbers[y])
            else:
                edits[column, differ] = lexicon.edits.score(x, y)
        surprise = np.minimum(lexicon.surprise[a], lexicon.surprise[b])
        whole = self._of_rows(a_sums, b_sums) | self._of_columns(both, grams, edits, surprise)
        only_spaces_differ = (
            (edits == 1) & lexicon.is_text[:, None] & (lexicon.sizes[a] < MOST_EDITED)
        )
        whole["identical"] = ((a == b) | only_spaces_differ).all(axis=0)
        # With few columns, nothing else can outweigh what was replaced.
        lone = 1 / np.maximum(both.sum(axis=0, dtype=np.float32), 1)
        whole["lone word replaced"] = lone * whole["word replaced"]
        whole["lone code replaced"] = lone * whole["code replaced"]
        # Flat 1 and Flat 2, or a red shirt and a blue one: however common, the word is the point.
        # Only the lowest bit is common if both cells have a swap, and the words share no initial.
        swapped = ((a_swaps & b_swaps) == 1)[lexicon.is_text]
        is_noisy = (both & (edits < 1))[lexicon.is_text] & ~swapped
        whole["swapped"] = swapped.any(axis=0)
        whole["only swapped"] = whole["swapped"] & ~is_noisy.any(axis=0)
        whole["constant"] = np.ones(a.shape[1], np.float32)
        return np.vstack(
            [*map(whole.__getitem__, OF_ROWS), both, grams, edits, (edits == 1) * surprise],
            dtype=np.float32,
        )

    def _overlap(self, own: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, ...]:
        """What `measure_overlap` writes, with a column for each pair."""
        lexicon, state = self._lexicon, self._of_thread
        if not hasattr(state, "marks"):
            sizes = len(lexicon.words.weights), len(lexicon.grams.weights)
            state.marks = loops.Marks(*(np.zeros(n, np.int64) for n in sizes))
            state.pairs = 1
        sums = np.zeros((len(own), loops.SUMS), np.float32)
        shares = np.empty(own.shape, np.float32)
        swaps = np.empty(own.shape, np.int64)
        tokens = lexicon.words, lexicon.grams, lexicon.is_code, lexicon.initials
        is_short = lexicon.is_short.view(np.uint8)
        loops.measure_overlap(
            own, other, *tokens, is_short, state.marks, state.pairs, sums, shares, swaps
        )
        state.pairs += len(own)
        return sums.T.copy(), shares.T.copy(), swaps.T

    def _closeness(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Numbers are as close as it is surprising to find so few between them."""
        before = self._lexicon.before
        between = before[np.maximum(x, y) + 1] - before[np.minimum(x, y)]
        return 0.8 * self._lexicon.surprise_at(between)

    def _of_rows(self, a: np.ndarray, b: np.ndarray) -> dict[str, np.ndarray]:
        def shares(found: int, among: int) -> tuple[np.ndarray, np.ndarray]:
            return a[found] / (a[among] + 1e-9), b[found] / (b[among] + 1e-9)

        grams = shares(loops.GRAMS_FOUND, loops.GRAMS)
        words = shares(loops.WORDS_FOUND, loops.WORDS)
        comparable = shares(loops.COMPARABLE_FOUND, loops.COMPARABLE)
        have_codes = (a[loops.CODES] > 0) & (b[loops.CODES] > 0)
        cosine = np.sqrt(grams[0] * grams[1])
        return {
            "cosine": cosine,
            "cosine squared": cosine * cosine,
            "contained": np.maximum(*grams),
            "comparable": np.sqrt(comparable[0] * comparable[1]),
            "words": np.sqrt(words[0] * words[1]),
            "words contained": np.maximum(*words),
            "found": np.log1p(np.minimum(a[loops.GRAMS_FOUND], b[loops.GRAMS_FOUND])) / 3,
            "best word": np.minimum(a[loops.BEST_WORD], b[loops.BEST_WORD]),
            "word replaced": np.minimum(a[loops.WORST_WORD], b[loops.WORST_WORD]),
            "word added": np.maximum(a[loops.WORST_WORD], b[loops.WORST_WORD]),
            "have codes": have_codes,
            "codes": np.maximum(*shares(loops.CODES_FOUND, loops.CODES)),
            "code grams": np.maximum(*shares(loops.CODE_GRAMS_FOUND, loops.CODES)),
            "best code": np.log1p(np.maximum(a[loops.BEST_CODE], b[loops.BEST_CODE])) / 2,
            "code replaced": np.minimum(a[loops.WORST_CODE], b[loops.WORST_CODE]),
        }

    def _of_columns(
        self,
        both: np.ndarray,
        grams: np.ndarray,
        edits: np.ndarray,
        surprise: np.ndarray,
    ) -> dict[str, np.ndarray]:
        lexicon = self._lexicon
        weights = both * (lexicon.information * (lexicon.is_short | lexicon.is_number))[:, None]
        compared = weights.sum(axis=0) + 1e-9
        likeness = np.maximum(grams * ~lexicon.is_number[:, None], edits)
        agreement = np.clip(2.5 * likeness - 1.5, 0, 1)
        conflict = np.clip(1.75 - 2.5 * likeness, 0, 1)
        conflicts = (weights * conflict).sum(axis=0)
        evidence = (agreement * surprise).sum(axis=0)
        return {
            "edits": (weights * edits).sum(axis=0) / compared,
            "equal": (weights * (edits == 1)).sum(axis=0) / compared,
            "conflict": conflicts / compared,
            "conflicts": np.log1p(conflicts),
            "worst conflict": (weights * conflict).max(axis=0),
            "evidence": np.log1p(evidence),
            "much evidence": np.clip(evidence - 2, 0, 2),
            "compared": np.minimum(compared / lexicon.usual_information, 1),
            "columns": np.log1p(compared),
        }


def _ratio(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Of the smaller to the larger. Files often have 0 for a price that is not known."""
    with np.errstate(all="ignore"):
        ratio = np.nan_to_num(np.minimum(x / y, y / x)).clip(0, 1)
    return np.where((x == 0) | (y == 0), 0.7, ratio)
