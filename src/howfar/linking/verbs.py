"""`dedupe` and `link`. They import Polars only when they run, as it sets environment variables."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from howfar.runtime.progress import Progress
from howfar.runtime.threads import Run

if TYPE_CHECKING:
    from howfar.linking.duplicates import Duplicates
    from howfar.linking.links import Links


def dedupe(
    table: Any,
    on: Any = None,
    by: Any = None,
    *,
    min_probability: float = 0.5,
    decisions: Iterable[tuple[int, int, bool]] | None = None,
    previous: Any = None,
    workers: int | None = None,
    progress: Progress = None,
) -> Duplicates:
    """Estimates which rows are the same thing, learning from the table how much each column counts.

    `table` is a pandas, Polars or Arrow table. `on` names the columns to compare, and `by` those
    that must be equal. Pairs below `min_probability` are left out. Each of the `decisions` is two
    rows' positions and whether they are the same. `previous` has each row's earlier group number,
    which it keeps, or None for a new row.

    >>> import polars as pl, howfar as hf
    >>> names = ["José García", "Mary Smith", "Jose Garcia"]
    >>> hf.dedupe(pl.DataFrame({"name": names, "city": ["Madrid", "Leeds", "MADRID"]})).groups
    array([0, 1, 0])
    """
    from howfar.linking import tables
    from howfar.linking.duplicates import duplicates_in, group_numbers
    from howfar.linking.evidence import Tables

    frames = [tables.frame_of(table)]
    run = Run(workers, progress)
    given = Tables(
        tables.compared_texts(frames, on, by), on is not None, tables.blocks_of(frames, by)
    )
    earlier = None if previous is None else group_numbers(previous, len(frames[0]))
    found = duplicates_in(given, min_probability, decisions, earlier, run)
    found.frames = frames
    return found


def link(
    left: Any,
    right: Any,
    on: Any = None,
    by: Any = None,
    one_to_one: bool = False,
    all_pairs: bool = False,
    *,
    min_probability: float = 0.5,
    decisions: Iterable[tuple[int, int, bool]] | None = None,
    workers: int | None = None,
    progress: Progress = None,
) -> Links:
    """Estimates each left row's right row, or that it has none, learning from the two tables.

    `left` and `right` are pandas, Polars or Arrow tables. `on` names the columns to compare, or
    maps the left names to the right ones. `by` names those that must be equal. `one_to_one` uses
    each right row once, and `all_pairs` lets a row have several partners. Pairs below
    `min_probability` are left out. Each of the `decisions` is two rows' positions and whether they
    are the same.

    >>> import polars as pl, howfar as hf
    >>> shop = pl.DataFrame({"title": ["Sony PS-LX350H turntable", "Garden hose, 20 m"]})
    >>> stock = pl.DataFrame({"name": ["Bose AM53 speakers", "Turntable PSLX350H by Sony"]})
    >>> pairs = hf.link(shop, stock, on={"title": "name"}).pairs
    >>> pairs.left, pairs.right
    (array([0]), array([1]))
    """
    from howfar.linking import tables
    from howfar.linking.evidence import Tables
    from howfar.linking.links import links_in, partners_for

    frames = [tables.frame_of(left), tables.frame_of(right)]
    run = Run(workers, progress)
    given = Tables(
        tables.compared_texts(frames, on, by), on is not None, tables.blocks_of(frames, by)
    )
    found = links_in(given, partners_for(one_to_one, all_pairs), min_probability, decisions, run)
    found.frames = frames
    return found
