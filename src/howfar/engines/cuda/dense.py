"""Dense vectors on the device, under the same plans as on the processor."""

from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from howfar.engines.cuda import finish_loops, fold_loops
from howfar.engines.cuda.arrays import library, on_host
from howfar.engines.cuda.products import products, tensor_core_slack
from howfar.engines.cuda.tiles import Shape, Totals
from howfar.search.comparison import DOUBLE, SINGLE, TOLERANCE, ErrorBound
from howfar.search.sampling import spaced_sample
from howfar.shapes.dense.comparison import DenseComparison
from howfar.shapes.dense.expansion import central_point
from howfar.shapes.dense.fold_loops import SUM, product
from howfar.shapes.dense.formula import DenseJob, Formula
from howfar.shapes.dense.overlap import ProductRatio
from howfar.shapes.dense.plan import Plan, rounding_bound, unchanged
from howfar.simd.primitives import Array, Function, Lanes

_EXPANDED_FROM = 32  # dimensions
_MOST_RESCORED = 0.03
"""Beyond this share of the pairs, rescoring them takes longer than a plan without products."""


class _Folds:
    """A plan's loops, with its numbers on the device."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.real: Any = plan.dtype.type
        weights = plan.weights if plan.weights.size else np.ones(plan.left.shape[1])
        numbers = library().asarray(np.concatenate([weights, [0], plan.constants]), plan.dtype)
        self.weights = numbers[: len(weights)]
        self.constants = numbers[-max(len(plan.constants), 1) :]
        self.terms = [(plan.term, plan.combiner.combine_numbers)]
        if plan.second_term is not None:
            self.terms.append((plan.second_term, SUM.combine))

    def notes(self, items: Any) -> Any:
        every, plan = library().arange(len(items)), self.plan
        return self.listed(
            plan.note_term, SUM.combine, plan.note_finish, items, items, every, every
        )

    def listed(self, term: Function, combine: Function, then: Function, *pairs: Any) -> Any:
        left, right, rows, columns = pairs
        out = library().empty(len(rows), self.real)
        kernel = fold_loops.listed_totals(term, combine, then, self.real)
        threads = len(rows) * fold_loops.LANES
        kernel(threads, left, right, self.weights, self.constants, rows, columns, out)
        return out

    def tile(self, term: Function, combine: Function, left: Any, right: Any, rough: bool) -> Any:
        if term is product:
            return products(left, right, rough)
        out = library().empty((len(left), len(right)), self.real)
        kernel = fold_loops.tile_totals(term, combine, self.real, self.real)
        kernel(fold_loops.tile_threads(*out.shape), left, right, self.weights, self.constants, out)
        return out


class _Block:
    def __init__(self, given: Any, centred: bool, centre: Any, fast: _Folds, exact: _Folds) -> None:
        self.given = self.exact_rows = given
        if centred:
            shifted = given.astype(float) - given[:, :1]
            self.exact_rows = shifted - shifted.mean(axis=1, keepdims=True)
        rows = self.exact_rows if centre is None else self.exact_rows - centre
        self.rows = rows.astype(fast.real, copy=False)
        self.notes, self._exact = fast.notes(self.rows), exact

    @cached_property
    def exact_notes(self) -> Any:
        return self._exact.notes(self.exact_rows)


class Dense(Shape):
    def __init__(self, comparison: DenseComparison, job: DenseJob, exact: Plan) -> None:
        self._comparison = comparison
        formula, dimensions = comparison.formula.uncentred(), job.dimensions
        self._centred, self._centre = formula is not comparison.formula, None
        self.item_bytes = (32 * dimensions,) * 2
        searching = job.tolerance >= TOLERANCE
        # The device adds all terms in one run, which may round more than the plans allow for.
        growth = max((dimensions + 8) * 2.0**-53 / rounding_bound(dimensions, DOUBLE), 1.0)
        job = job._replace(tolerance=job.tolerance / growth)
        plan = next(formula.plans_as_given(job), exact)
        # Rough products bound a key only where it falls as the product grows.
        monotone = isinstance(formula, ProductRatio) and formula.directions
        if plan.term is product:
            plan = replace(plan, finish=_unless_nearly_equal(plan.finish))
        elif dimensions >= _EXPANDED_FROM and (expansion := _expansion(formula, job)):
            (plan, self._centre), monotone = expansion, True
        rough = searching and monotone and plan.dtype == SINGLE
        self._slack = tensor_core_slack(dimensions) if rough else 0.0
        self._fast, self._exact = _Folds(plan), _Folds(exact)
        error_bound = plan.error_bound or ErrorBound()
        self.error_bound = ErrorBound(error_bound.relative * growth, error_bound.absolute * growth)

    def load(self, side: int, part: range) -> _Block:
        xp, items = library(), (self._comparison.left, self._comparison.right)[side]
        given = xp.ascontiguousarray(xp.asarray(items[part.start : part.stop]))
        return _Block(given, self._centred, self._centre, self._fast, self._exact)

    def totals(self, left: _Block, right: _Block) -> Totals:
        fast, rough = self._fast, bool(self._slack)
        sums = [fast.tile(*how, left.rows, right.rows, rough) for how in fast.terms]
        return Totals(sums, left.notes, right.notes, fast.plan.finish, fast.constants, self._slack)

    def scores(self, left: _Block, right: _Block, rows: Any, columns: Any) -> Any:
        xp, exact = library(), self._exact
        pairs = left.exact_rows, right.exact_rows, rows, columns
        sums = [exact.listed(*how, unchanged, *pairs) for how in exact.terms]
        scores, notes = xp.empty(len(rows)), (left.exact_notes, right.exact_notes)
        finish = finish_loops.listed_scores(exact.plan.finish, len(sums) == 2, exact.real)
        finish(len(rows), sums[0], sums[-1], *notes, exact.constants, rows, columns, scores)
        # Only the processor's scorer rescales what overflows or underflows, and explains a NaN.
        if (unsound := xp.isnan(scores)).any():
            i, at = xp.unique(rows[unsound], return_inverse=True)
            j, to = xp.unique(columns[unsound], return_inverse=True)
            sides = on_host(left.given[i]), on_host(right.given[j])
            host = DenseComparison(*sides, self._comparison.scorer)
            scores[unsound] = xp.asarray(host.score(on_host(at), on_host(to)))
        return scores


def _expansion(formula: Formula, job: DenseJob) -> tuple[Plan, Any] | None:
    """A plan of products and its centre, unless a sample has many pairs that it would rescore."""
    plans = list(formula.plans_of_products(job))
    if not plans:
        return None
    sample = on_host(spaced_sample(job.right))
    centre = central_point(sample)
    with np.errstate(all="ignore"):
        dots = (sample - centre) @ (sample - centre).T
        sizes = dots.diagonal() + dots.diagonal()[:, None]
        shares = (1 - 2 * dots / sizes)[~np.eye(len(sample), dtype=bool)]
    for plan in plans:
        if np.count_nonzero(shares < plan.constants[-1]) <= _MOST_RESCORED * len(shares):
            # The centre is made of the items' own numbers, so their type holds it.
            dtype = np.result_type(job.right.dtype, plan.dtype)
            return plan, library().asarray(centre.astype(dtype))
    return None


@cache
def _unless_nearly_equal(finish: Function) -> Function:
    """The vendor's product rounds otherwise than the notes, and equal items must give exactly 0."""

    def checked(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Any:
        score, sound = finish(ab, aa, bb, constants)
        return score, sound & (ab + ab < (aa + bb) * 0.9995)

    return checked
