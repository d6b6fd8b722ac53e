"""Collects each row's best pairs."""

import numpy as np

from howfar.items.keys import Blocks
from howfar.runtime.threads import Run
from howfar.search.comparison import Comparison
from howfar.search.found import Ranked
from howfar.search.loops.ranking import as_neighbors
from howfar.search.planner import small_tiling
from howfar.search.query import Query
from howfar.search.ranking import best_of_all, require_room, row_scores
from howfar.search.repeats import Best, best_without_repeats, has_many_repeats
from howfar.search.selection import NOBODY
from howfar.search.tasks import Search


def best_items(comparison: Comparison, query: Query, run: Run, blocks: Blocks | None) -> Ranked:
    require_room(comparison.shape[0], query.k)
    if blocks is None and (small := small_tiling(comparison, query, run)):
        found = row_scores(*small, query, range(comparison.shape[0]))
        return best_of_all(found, comparison.shape, query)
    comparison.check_direction()

    def search(comparison: Comparison, query: Query, blocks: Blocks | None) -> Best:
        found = min(query.k, comparison.shape[1] or 1)
        indices, keys = Search(comparison, query._replace(k=found), run, blocks).best()
        if found == query.k:
            return indices, keys
        padding = (0, 0), (0, query.k - found)
        return np.pad(indices, padding, constant_values=NOBODY), np.pad(keys, padding)

    if has_many_repeats(comparison):
        indices, keys = best_without_repeats(comparison, query, blocks, search)
    else:
        indices, keys = search(comparison, query, blocks)
    as_neighbors(indices, keys, query.sign)
    return Ranked(indices, keys)
