"""The one table of costs and sizes by which jobs are planned and cut. No result depends on it.

What a pair costs is a fact of a formula, and stands beside that formula.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class Tuning:
    def __init__(self) -> None:
        # Nanoseconds.
        self.set_up = 50_000
        """Packing the items and readying tiles. The scorer alone gets through less work sooner."""
        self.thread = 300_000
        """The least work for a thread, which takes a good part of that to start and to wait for."""
        self.plan = 600_000
        """Planning a search of its own for one block of `by=`."""
        self.short_job = 3_000_000
        """A shorter one is over before a filter could be built."""
        self.step = 20_000_000
        """Between two chances for Ctrl-C."""
        self.strip = 100_000_000
        """One thread's task."""
        self.mirrored_from = 0.7
        """A pair in a tile. One that takes less is worked out again sooner than it is mirrored."""

        # Counts from which a strategy pays.
        self.filtered_from, self.ranked_up_to = 40, 400
        """Columns for each one that is wanted. With fewer, heaps take longer than scoring does."""
        self.fewest_indexed = 2000
        """Items, for an index to build a filter."""
        self.fewest_expanded = 32
        """Items on each side, for an expansion to save more than it takes to shift them."""
        self.fewest_joined = 1000
        """Strings of a frame's column, for its library to hand them over as one."""
        self.fewest_covered = 1_000_000
        """Pairs of records, for their columns to be searched."""
        self.piece_chance = 0.02
        """Of two pieces of strings being equal. Shorter pieces would bring too many items."""

        # Values or pairs that are held at once.
        self.tile_area = 2**18
        self.ranked_area = 2**20
        self.block_rows = 1024
        """Panels are packed anew for each block of rows, so those blocks should be tall."""
        self.batch = 2**15
        self.collisions = 2**20
        """Of remainders, before their repeats are dropped."""
        self.deferred = 1024
        """For each row, whose sketches have let them through."""
        self.waiting = 2**23
        """Of a task whose leaders cannot be settled yet."""
        self.neighbors_at_once = 2**22
        """Of a spanning tree's items."""
        self.scanned = 2**20
        """Of a text's letters."""
        self.sample = 20_000

        # Bytes.
        self.first_cache, self.second_cache = 2**15, 2**18
        self.scratch = 2**27
        """What a search may hold for itself, beyond what is in proportion to its items."""
        self.segment = 2**29
        """Of an index's items."""
        self.compressed_block, self.compressed_held = 2**24, 2**28


TUNING = Tuning()


@contextmanager
def retuned(**changes: Any) -> Iterator[None]:
    """For tests and benchmarks, to send small inputs down the paths of large ones."""
    earlier = {name: getattr(TUNING, name) for name in changes}
    try:
        for name, value in changes.items():
            setattr(TUNING, name, value)
        yield
    finally:
        for name, value in earlier.items():
            setattr(TUNING, name, value)
