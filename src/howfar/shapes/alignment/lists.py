"""Two lists of strings under a formula, where packing them whole would take as long as scoring."""

from functools import cache
from typing import Any

import numpy as np

from howfar.compiler import Kernel
from howfar.items.loops.words import as_given
from howfar.runtime.threads import Run, check_for_stop, cut
from howfar.runtime.tuning import TUNING
from howfar.search.comparison import SINGLE
from howfar.search.planner import PlainJob
from howfar.search.query import Query
from howfar.shapes.alignment import list_loops
from howfar.shapes.alignment.comparison import FILLS_LANES
from howfar.shapes.alignment.counting import Counting
from howfar.shapes.alignment.list_loops import LARGEST_K, LONGEST_PATTERN, MOST_CODES, MOST_ITEMS
from howfar.shapes.alignment.lone_loops import lone_counter
from howfar.shapes.alignment.tile_loops import finisher, group_counter
from howfar.simd.cpu import lanes_per_register
from howfar.simd.primitives import Function

# In nanoseconds: how long to hold the GIL, and to go on without a progress bar.
_A_CALL, _IN_ALL = 2_000_000, 1_000_000_000
# In nanoseconds for each character.
_WITH_THE_GIL, _ARRANGING = 2, 6

_spare_spaces: list[list_loops.Space] = []


class OfLists:
    def __init__(self, formula: Counting, job: PlainJob) -> None:
        self._formula, self._similarity, self._single = (
            formula,
            job.similarity,
            job.dtype is not None and job.dtype == SINGLE,
        )
        self._constants = formula.constants_for(job.similarity)
        self._arranging = 0 if formula.arrange is as_given else _ARRANGING
        # Larger matrices need the check on memory, and larger searches should hold none.
        self._most_pairs = 2**23 if job.wanted == "matrix" else TUNING.ranked_area
        self._pairs, self._paired = (
            list_loops.pairs_kernel(formula.pair(), formula.arrange, paired)
            for paired in (False, True)
        )
        self._in_groups, self._alone = cache(self._groups_kernel), cache(self._lone_kernel)

    def matrix(
        self, left: list[Any], right: list[Any], run: Run, query: Query
    ) -> np.ndarray | None:
        rows, columns = len(left), len(right)
        few, many, steps = (
            (left, right, (columns, 1)) if rows <= columns else (right, left, (1, columns))
        )
        if not 0 < min(rows, columns) <= MOST_ITEMS or rows * columns > self._most_pairs:
            return None
        try:
            lengths = list(map(str.__len__, few))
        except TypeError:
            return None
        if sum(lengths) > MOST_CODES:
            return None
        longest = max(lengths)
        kernel: Kernel | None
        if self._formula.lanes is None:
            kernel, each = self._pairs, len(few) * (2 + self._formula.cost * longest)
        elif kernel := self._lanes_kernel(len(few), longest):
            each = 2 + len(few) * longest / 150
        else:
            return None
        k = query.k and query.k + bool(query.skipped)  # one more, for the query itself
        # Lanes share one cutoff, which only a lone query can tighten.
        tightens = few is left and k <= LARGEST_K and (rows == 1 or kernel is self._pairs)
        wanted = query.sign, query.limit, k if tightens else 0
        scores = self._scores(kernel, few, many, wanted, each, (rows, columns), steps, run)
        return scores.astype(SINGLE) if self._single and scores is not None else scores

    def paired(
        self, left: list[Any], right: list[Any], run: Run, query: Query
    ) -> np.ndarray | None:
        if not (left and len(left) == len(right) and type(left[0]) is str):
            return None
        each = 0.1 + self._formula.cost * (len(left[0]) + 40)
        wanted = query.sign, query.limit, 0
        return self._scores(self._paired, left, right, wanted, each, (len(left),), (0, 1), run)

    def _lanes_kernel(self, patterns: int, longest: int) -> Kernel | None:
        striped = longest > 64
        if longest > LONGEST_PATTERN:
            return None
        if self._formula.alignment and patterns < (FILLS_LANES if striped else 2):
            return self._alone(4 if longest > 128 else 2 if striped else 1)
        if striped and patterns < FILLS_LANES:
            return None
        return self._in_groups(patterns <= 4 or 32 < longest <= 64, striped, patterns == 1)

    def _groups_kernel(self, wide: bool, striped: bool, alone: bool) -> Kernel:
        formula, word = self._formula, np.int64 if wide else np.int32
        assert formula.lanes is not None
        size = word().itemsize
        lanes = 1 if alone else 2 * lanes_per_register(size)
        count = group_counter(formula.lanes.measure_for, formula.limit(), 8 * size, lanes, striped)
        return self._counting_by(count, word, lanes, LONGEST_PATTERN if striped else 8 * size)

    def _lone_kernel(self, stripes: int) -> Kernel:
        count = lone_counter(self._formula.alignment, self._formula.limit(), stripes)
        return self._counting_by(count, np.int64, 1, 64 * stripes)

    def _counting_by(self, count: Function, word: Any, lanes: int, longest: int) -> Kernel:
        formula = self._formula
        assert formula.lanes is not None
        finish = finisher(formula.lanes.unpack, formula.score(self._similarity))
        return list_loops.groups_kernel(count, finish, formula.arrange, word, lanes, longest)

    def _scores(
        self,
        kernel: Kernel,
        few: list[Any],
        many: list[Any],
        wanted: list_loops.Wanted,
        each: float,
        shape: tuple[int, ...],
        steps: tuple[int, int],
        run: Run,
    ) -> np.ndarray | None:
        """`each` is roughly the nanoseconds for each character of the many."""
        each += self._arranging
        few_count, count = (min(shape), max(shape)) if shape[1:] else (1, shape[0])
        threads = 1
        if count > MOST_ITEMS:
            sample = many[:: count // 4]
            lengths = [len(text) for text in sample if type(text) is str]
            time = count * each * (1 + sum(lengths) / len(sample))
            if time > _IN_ALL:
                return None
            threads = min(run.threads_for(time), max(int(each / _WITH_THE_GIL), 1))
        out, rounds = np.empty(shape), int(_A_CALL / MOST_CODES / each) + 1

        def score(part: range) -> bool:
            try:
                space = _spare_spaces.pop()
            except IndexError:
                space = list_loops.space()
            space.gil[0] = threads > 1
            job, done = (few_count, part.start, part.stop, *steps, rounds), part.start
            while True:
                earlier = done
                done = kernel(few, many, None, done, job, wanted, space, self._constants, out)
                if not earlier < done < part.stop:
                    break
                check_for_stop()
            _spare_spaces.append(space)
            return done == part.stop

        if threads == 1:
            return out if score(range(count)) else None
        parts = cut(range(count), -(-count // threads))
        return out if all(run.quietly().map(score, parts, threads, 0)) else None
