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
        """Packing the items and readying tiles. Less work than this goes to the scorer alone."""
        self.thread = 300_000
        """The least work for a thread, which takes a good part of that to start and to wait for."""
        self.plan = 600_000
        """Planning a search of its own for one block of `by=`."""
        self.short_job = 3_000_000
        """A shorter job is over before a filter could be built."""
        self.step = 20_000_000
        """Between two chances for Ctrl-C."""
        self.strip = 100_000_000
        """One thread's task."""
        self.mirrored_from = 0.7
        """A pair in a tile. A cheaper pair is quicker to compute twice than to mirror."""

        # Counts from which a strategy pays.
        self.filtered_from = 40
        """Columns for each neighbour that is wanted, for a filter to be tried."""
        self.ranked_up_to = 400
        """The same ratio, up to which ranking whole rows is quicker than keeping heaps."""
        self.fewest_indexed = 2000
        """Items, for an index to build a filter."""
        self.fewest_expanded = 32
        """Items on each side, for an expansion to save more than it takes to shift them."""
        self.fewest_joined = 1000
        """Strings of a frame's column, for its library to hand them over as one."""
        self.fewest_covered = 1_000_000
        """Pairs of records, for their columns to be searched."""
        self.piece_chance = 0.02
        """The highest chance that two pieces of strings are equal by accident."""

        # Values or pairs that are held at once.
        self.tile_area = 2**18
        self.ranked_area = 2**20
        self.block_rows = 1024
        """Panels are packed anew for each block of rows, so those blocks should be tall."""
        self.batch = 2**15
        self.collisions = 2**20
        """Pairs that share a deletion's remainder, before their repeats are dropped."""
        self.deferred = 1024
        """A row's pairs that a filter has let through, and that are not scored yet."""
        self.waiting = 2**23
        """The pairs of a task that waits for earlier tasks to settle their leaders."""
        self.neighbors_at_once = 2**22
        """Nearest neighbours that a spanning tree lists."""
        self.scanned = 2**20
        """Letters of a text."""
        self.sample = 20_000
        """Random pairs, for an estimate."""

        # Bytes.
        self.first_cache, self.second_cache = 2**15, 2**18
        self.scratch = 2**27
        """What a search may hold for itself, beyond what is in proportion to its items."""
        self.segment = 2**29
        """The items in one segment of an index."""
        self.compressed_block = 2**24
        """The items that a compressor loads together."""
        self.compressed_held = 2**28
        """The loaded blocks of one side."""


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
