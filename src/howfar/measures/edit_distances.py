"""The fewest edits that turn one sequence into another."""

from typing import Any

from howfar.measures.sequence import SequenceMetric
from howfar.shapes.alignment.counting import Counting, Gaps, aligned
from howfar.shapes.alignment.edit_loops import Alignment
from howfar.shapes.alignment.letter_loops import Bound
from howfar.simd.primitives import Array, Lanes, top_bit, where


def of_the_longer(edits: Lanes, a_length: Lanes, b_length: Lanes, constants: Array) -> Any:
    return edits, where(a_length > b_length, a_length, b_length)


def of_both(edits: Lanes, a_length: Lanes, b_length: Lanes, constants: Array) -> Any:
    return edits, a_length + b_length


def _rest_of_the_longer(common: float, a: float, b: float, same_initial: bool) -> float:
    """Each of the longer side's letters that the other lacks takes an edit, which no swap saves."""
    return max(a, b) - common


def _rest_of_both(common: float, a: float, b: float, same_initial: bool) -> float:
    return a + b - 2 * common


INDEL_BOUND = Bound(_rest_of_both, breaks=1)
_WITH_SWAPS = Bound(_rest_of_the_longer, breaks=2)


def _a_row_down(rows: Lanes, carry: Lanes) -> Lanes:
    return (rows + rows) | top_bit(carry)


def _myers(ups: Lanes, downs: Lanes, matches: Lanes, fell: Lanes, flat: Lanes) -> Any:
    """Myers' step: the new slopes, the carries, and the rows where the diagonal is level.

    The carries are the rows where the distance falls along the text, and where it does not rise.
    """
    started = matches & ups
    # The addition's own carries are the rows that fall, already shifted one row down.
    total = started + (ups + top_bit(fell))
    fallen_above = total ^ (ups ^ started)
    free = matches | downs
    not_risen = (total | (ups | matches)) & ~downs
    not_risen_above = _a_row_down(not_risen, flat)
    slopes = fallen_above | (not_risen_above & ~free), free & ~not_risen_above
    return slopes, (started | (ups & fallen_above), not_risen), free | fallen_above


def _levenshtein_step(state: Any, matches: Lanes, carries: Any) -> Any:
    return _myers(state[0], state[1], matches, carries[0], carries[1])[:2]


def _osa_step(state: Any, matches: Lanes, carries: Any) -> Any:
    """Hyyrö's extension: a swap counts as a match. Its first half is the third carry."""
    ups, downs, level, last_matches = state
    halves = matches & ~level
    swaps = _a_row_down(halves, carries[2]) & last_matches
    (ups, downs), (fell, not_risen), level = _myers(
        ups, downs, matches | swaps, carries[0], carries[1]
    )
    return (ups, downs, level, matches), (fell, not_risen, halves)


def _damerau_step(state: Any, matches: Lanes, carries: Any) -> Any:
    """A swap may also have other letters between its halves, in one of the two sequences.

    With letters in both it never beats substituting (Zhao and Sahni, 2019). It levels the diagonal
    if that rose at its first half, and the distance has risen at each of the letters between.
    """
    ups, downs, level, last_matches, waiting = state
    # Down the pattern, an addition carries each first half through the rows that rise.
    halves = matches & ~level
    passed = ups & ~halves
    reached = (halves + (halves | passed) + top_bit(carries[2])) ^ passed
    swaps = (reached & last_matches) | (waiting & _a_row_down(matches, carries[3]))
    (ups, downs), (fell, not_risen), level = _myers(
        ups, downs, matches | swaps, carries[0], carries[1]
    )
    # Along the text, first halves wait for as long as the row above rises.
    waiting &= ~_a_row_down(not_risen, carries[1])
    waiting |= matches & _a_row_down(~level, carries[4])
    carried = fell, not_risen, halves | (passed & reached), matches, ~level
    return (ups, downs, level, matches, waiting), carried


def _indel_step(unmatched: Lanes, matches: Lanes, carry: Lanes) -> Any:
    """The step of the longest common subsequence."""
    started = unmatched & matches
    total = started + (unmatched + top_bit(carry))
    return total | (unmatched ^ started), started | (unmatched & ~total)


LEVENSHTEIN = Alignment(lambda zero: (~zero, zero), _levenshtein_step, lambda state: state, 2)
_OSA = Alignment(lambda zero: (~zero, zero, zero, zero), _osa_step, lambda state: state[:2], 3)
_DAMERAU = Alignment(
    lambda zero: (~zero, zero, zero, zero, zero), _damerau_step, lambda state: state[:2], 5
)
INDEL = Alignment(lambda zero: ~zero, _indel_step, lambda state: (state, ~state), 1)


class Levenshtein(SequenceMetric, name="levenshtein"):
    """d = the fewest insertions, deletions and substitutions; s = 1 − d / the longer length

    `edits(a, b)` lists them.

    >>> import howfar as hf
    >>> hf.Levenshtein().distance("kitten", "sitting")
    3
    >>> hf.Levenshtein(tokens=hf.Words()).distance("the black cat", "the white cat")
    1
    """

    def counting(self) -> Counting:
        return aligned(
            LEVENSHTEIN,
            of_the_longer,
            whole_numbers=True,
            bound=Bound(_rest_of_the_longer, breaks=1),
            gaps=Gaps(reach=0),
        )


class Indel(SequenceMetric, name="indel"):
    """d = the fewest insertions and deletions; s = 1 − d / the sum of the lengths

    s is also known as the Levenshtein ratio.

    >>> import howfar as hf
    >>> hf.Indel().distance("kitten", "sitting")
    5
    """

    def counting(self) -> Counting:
        return aligned(
            INDEL, of_both, registers=4, whole_numbers=True, bound=INDEL_BOUND, gaps=Gaps(reach=-1)
        )


class OSA(SequenceMetric, name="osa"):
    """d = Levenshtein's with swaps of neighbours; s = 1 − d / the longer length

    Nothing is edited twice.

    >>> import howfar as hf
    >>> hf.OSA().distance("form", "from")
    1
    >>> hf.OSA().distance("ca", "abc")
    3
    """

    def counting(self) -> Counting:
        return aligned(
            _OSA, of_the_longer, whole_numbers=True, bound=_WITH_SWAPS, gaps=Gaps(reach=1)
        )


class DamerauLevenshtein(SequenceMetric, name="damerau_levenshtein"):
    """d = Levenshtein's with swaps of neighbours, unrestricted; s = 1 − d / the longer length

    >>> import howfar as hf
    >>> hf.DamerauLevenshtein().distance("ca", "abc")
    2
    """

    def counting(self) -> Counting:
        return aligned(
            _DAMERAU, of_the_longer, whole_numbers=True, bound=_WITH_SWAPS, gaps=Gaps(reach=1)
        )
