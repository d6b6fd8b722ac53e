"""A search of an index's vectors for so few queries that tiles or a filter would not pay."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from howfar.runtime.threads import Run
from howfar.runtime.tuning import TUNING
from howfar.search import choices
from howfar.search.comparison import DOUBLE, TOLERANCE, ErrorBound
from howfar.search.few_queries import FewQueries
from howfar.search.found import Ranked
from howfar.search.query import Query
from howfar.shapes.dense import row_loops
from howfar.shapes.dense.byte_tiles import suits_bytes
from howfar.shapes.dense.fold_loops import RUN, SUM, lanes_for, row_fold
from howfar.shapes.dense.formula import DenseJob
from howfar.shapes.dense.plan import square, unchanged
from howfar.shapes.dense.row_loops import AT_ONCE, BYTE_ACCUMULATOR, Accumulator, Rows
from howfar.shapes.dense.scorer import Scorer
from howfar.simd.primitives import Function


class _KernelParts(NamedTuple):
    """See `row_loops.search_kernel`."""

    accumulator: Accumulator
    note: Function
    finish: Function
    real: Any
    constants: np.ndarray
    weights: np.ndarray
    error_bound: ErrorBound


def by_rows(items: np.ndarray, dtype: np.dtype, scorer: Scorer) -> FewQueries | None:
    """For queries of this type."""
    job = DenseJob(np.empty((0, items.shape[1]), dtype), items, scorer.similarity, TOLERANCE, Run())
    parts = _in_bytes(job, scorer) or _in_floats(job, scorer)
    return None if parts is None else _RowSearch(items, scorer, parts)


def _in_bytes(job: DenseJob, scorer: Scorer) -> _KernelParts | None:
    are_bytes = job.left.itemsize == job.right.itemsize == 1
    form = scorer.formula.on_bytes(job.similarity, DOUBLE) if are_bytes else None
    if form is None or form.total == "absolutes" or not suits_bytes(job.left, job.right, form):
        return None
    note = row_loops.noting(row_fold(square, lanes_for(job.dimensions)), unchanged, np.float64)
    finish = row_loops.of_byte_products(form.score, form.total == "squares")
    constants, weights = scorer.formula.constants, np.empty(0)
    return _KernelParts(
        BYTE_ACCUMULATOR, note, finish, np.float64, constants, weights, form.error_bound
    )


def _in_floats(job: DenseJob, scorer: Scorer) -> _KernelParts | None:
    plan = scorer.formula.plan_for_rows(job)
    if plan is None or plan.second_term is not None or plan.error_bound is None:
        return None
    real: Any = plan.dtype.type
    accumulator = row_loops.term_accumulator(
        plan.term, plan.combiner, bool(plan.weights.size), real
    )
    # A lane adds all of its terms in one run, which must be no longer than the plan allows for.
    if (
        job.dimensions // accumulator.lanes
        > RUN + job.dimensions // RUN - accumulator.lanes.bit_length()
    ):
        return None
    note_fold = row_fold(plan.note_term, lanes_for(job.dimensions), SUM, 1, False, real)
    note = row_loops.noting(note_fold, plan.note_finish, real)
    return _KernelParts(
        accumulator, note, plan.finish, real, plan.constants, plan.weights, plan.error_bound
    )


class _RowSearch(FewQueries):
    name = "one call"

    def __init__(self, items: np.ndarray, scorer: Scorer, parts: _KernelParts) -> None:
        self._items, self._scorer, self._parts = items, scorer, parts
        self._kernel = row_loops.search_kernel(
            parts.accumulator, parts.note, parts.finish, scorer.pair, parts.real
        )
        self._count, self._dimensions = items.shape
        self._item_cost = 2 + items[0].nbytes / 45

    def pays(self, queries: int, wanted: int, k: int) -> bool:
        """Compared with a filter or tiles, which take a while to set up."""
        time = queries * (1.5 * self._count + wanted * self._item_cost)
        alternative = TUNING.set_up + queries * self._count * self._dimensions / 50
        return time < min(alternative, TUNING.short_job) or choices.current().forced

    @cached_property
    def _rows(self) -> Rows:
        parts = self._parts
        notes = np.zeros(self._count + AT_ONCE, parts.real)
        row_loops.notes_kernel(parts.note)(self._items, parts.constants, notes)
        relative, absolute = map(float, parts.error_bound)
        context = self._scorer.context
        return Rows(self._items, notes, parts.weights, parts.constants, relative, absolute, context)

    def nearest(
        self,
        queries: np.ndarray,
        query: Query,
        numbers: np.ndarray,
        excluded: np.ndarray,
        out: Ranked,
        earlier: int,
    ) -> None:
        space = np.empty(row_loops.space_for(self._count, self._dimensions, query.k))
        self._kernel(
            queries, self._rows, numbers, excluded, query.sign, query.limit, space, out, earlier
        )
