import os
import shlex
import subprocess
import sys
from math import inf
from pathlib import Path

import pytest

from howfar.cli.app import main
from howfar.items import columns
from howfar.runtime import threads
from howfar.search import comparison, planner, query, ranking, tile_search
from howfar.search.choices import FILTERS, SHORTCUTS, STRATEGIES, only
from howfar.shapes.alignment import comparison as sequences
from howfar.shapes.bits import comparison as bits
from howfar.shapes.compression import comparison as sizes
from howfar.shapes.dense import components, expansion, formula, plan, whitened
from howfar.shapes.sparse import comparison as sparse


@pytest.fixture
def no_shortcuts():
    """Has small jobs packed and planned as large ones are."""
    with only(*set(STRATEGIES) - set(SHORTCUTS), forced=False):
        yield


@pytest.fixture
def small_tiles(monkeypatch, no_shortcuts):
    """Sends small inputs down the paths of large ones: many tiles, threads and batches."""
    for module, name, value in [
        (formula.Formula, "tile_cost", lambda *_: 0),
        (whitened.Whitened, "tile_cost", lambda *_: 0),
        (expansion, "_SMALLEST_JOB", 0),
        (expansion, "_FEWEST_ITEMS", 0),
        (comparison, "TILE_AREA", 1200),
        (plan, "TILE_AREA", 1200),
        (plan, "_BLOCK_ROWS", 37),
        (plan, "_PANEL_BYTES", 2048),
        (sequences, "_WORTH_GROUPING", 0),
        (sequences, "_WORTH_SHARING", 0),
        (bits, "_SET_UP", -inf),
        (bits, "TILE_AREA", 1200),
        (sparse, "_SET_UP", -inf),
        (sparse, "TILE_AREA", 1200),
        (sparse, "_SUMS_BYTES", 8 * 37),
        (sizes, "_BLOCK_BYTES", 40_000),
        (planner, "_RANKED_UP_TO", 12),
        (ranking, "SMALL_SEARCH", 0),
        (planner, "_RANKED_AREA", 2400),
        (columns, "_WORTH_JOINING", 1),
        (tile_search, "_BATCH", 50),
        (threads, "_WORTH_A_THREAD", 1),
    ]:
        monkeypatch.setattr(module, name, value)


@pytest.fixture(params=["small_tiles", "as small jobs"])
def each_way(request):
    if request.param == "small_tiles":
        request.getfixturevalue("small_tiles")


@pytest.fixture
def filters(monkeypatch, no_shortcuts):
    """Forces the first filter that there is. Gives a function that lists those taken."""
    monkeypatch.setattr(query, "_LISTED_AT_ONCE", 37)
    with only(*FILTERS, "columns") as estimates:
        yield lambda: [each.strategy for each in estimates if each.strategy in FILTERS]


@pytest.fixture(params=["words", "bytes", "projected words", "projected bytes"])
def each_sketch(request, monkeypatch):
    """Forces a kind of sketch, where a sample would choose one."""
    projected, narrow = "projected" in request.param, "bytes" in request.param
    monkeypatch.setattr(components, "_designs", lambda _, most: [(most * projected, narrow)])


@pytest.fixture
def python():
    """Runs a new interpreter and returns what it printed."""

    def run(*arguments, **environment):
        done = subprocess.run(
            [sys.executable, *arguments],
            env=os.environ | {name: str(value) for name, value in environment.items()},
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    return run


@pytest.fixture
def howfar(capsys, monkeypatch, tmp_path):
    """Runs the command in an empty folder, with `content` as in.csv. Gives the output or error.

    A `status` of None allows any.
    """
    monkeypatch.chdir(tmp_path)

    def run(line, content=None, status=0):
        if content is not None:
            Path("in.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        monkeypatch.setattr(sys, "argv", ["howfar", *shlex.split(line)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, run.messages = capsys.readouterr()
        assert status in (stop.value.code, None), run.messages
        return run.messages if stop.value.code else out

    return run
