import gc
import os
import shlex
import subprocess
import sys
from contextlib import ExitStack
from math import inf
from pathlib import Path

import pytest

from howfar.cli.app import main
from howfar.runtime.tuning import retuned
from howfar.search.choices import FILTERS, SHORTCUTS, STRATEGIES, only


@pytest.fixture(autouse=True)
def quick_collections():
    """Compiling leaves gigabytes of lasting objects, which each collection would go through."""
    yield
    gc.collect()
    gc.freeze()


@pytest.fixture
def no_shortcuts():
    """Has small jobs packed and planned as large ones are."""
    with only(*set(STRATEGIES) - set(SHORTCUTS), forced=False):
        yield


@pytest.fixture
def small_tiles(no_shortcuts):
    """Sends small inputs down the paths of large ones: many tiles, threads and batches."""
    with retuned(
        set_up=-inf,
        thread=1,
        short_job=0,
        ranked_up_to=12,
        fewest_expanded=0,
        fewest_joined=1,
        tile_area=1200,
        ranked_area=2400,
        block_rows=37,
        batch=50,
        first_cache=8 * 37,
        second_cache=2048,
        compressed_block=40_000,
    ):
        yield


@pytest.fixture(params=["small_tiles", "as small jobs"])
def each_way(request):
    if request.param == "small_tiles":
        request.getfixturevalue("small_tiles")


@pytest.fixture
def filters(request, no_shortcuts):
    """Forces the first filter that there is. Gives a function that lists those taken."""
    variant = getattr(request, "param", None)
    with retuned(batch=37), only(*FILTERS, "columns", variant=variant) as estimates:
        yield lambda: [each.strategy for each in estimates if each.strategy in FILTERS]


@pytest.fixture
def retune():
    """Changes the table of costs until the test ends."""
    with ExitStack() as stack:
        yield lambda **changes: stack.enter_context(retuned(**changes))


@pytest.fixture
def python():
    """Runs a new interpreter and returns what it printed."""

    def run(*arguments, **environment):
        settings = {"PYTHONIOENCODING": "utf-8", **environment}
        done = subprocess.run(
            [sys.executable, *arguments],
            env=os.environ | {name: str(value) for name, value in settings.items()},
            capture_output=True,
            encoding="utf-8",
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
