"""The machine code that is kept from one process to the next."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import howfar as hf

CODE = "import sys, howfar as hf; print(hf.distance([0, 0], [3, 4], 'l1'), 'numba' in sys.modules)"
COMPILED, CACHED = "7.0 True", "7.0 False"


@pytest.fixture
def run(python, tmp_path):
    return lambda **more: python("-B", "-c", CODE, **{"NUMBA_CACHE_DIR": tmp_path / "cache"} | more)


def test_processes_that_start_together_leave_one_sound_entry(run, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: run(), range(4))) <= {COMPILED, CACHED}
    assert len(list((tmp_path / "cache" / "howfar").iterdir())) == 2  # the scorer and its door
    assert run() == CACHED


def test_a_damaged_entry_is_replaced(run, tmp_path):
    run()
    entry = next((tmp_path / "cache" / "howfar").iterdir())
    entry.write_bytes(entry.read_bytes()[:-100])
    assert [run(), run()] == [COMPILED, CACHED]


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("measures/shapes/expansion.py", "return abs(x - y)\n", "return abs(x - y) * 2.0\n"),
        (
            "kernels/jit/arithmetic.py",
            "builder.fadd(x, y)",
            "builder.fadd(x, code.builder.fadd(y, y))",
        ),
    ],
)
def test_an_edit_to_any_contributing_file_is_noticed(run, tmp_path, file, old, new):
    copy = tmp_path / "site" / "howfar"
    shutil.copytree(Path(hf.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
    before = sorted(copy.rglob("*"))
    assert run(PYTHONPATH=copy.parent) == COMPILED
    assert sorted(copy.rglob("*")) == before  # so the installation may be read-only
    (copy / file).write_text((copy / file).read_text().replace(old, new))
    assert run(PYTHONPATH=copy.parent) in ("14.0 True", "11.0 True")


def test_without_a_writable_folder_each_process_compiles(run, tmp_path):
    (tmp_path / "file").touch()
    assert run(NUMBA_CACHE_DIR=tmp_path / "file" / "cache") == COMPILED
