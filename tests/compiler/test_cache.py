"""The machine code that is kept from one process to the next."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import howfar as hf
from howfar.compiler import Kernel
from tests.platforms import on_posix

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
        ("shapes/dense/expansion.py", "return abs(x - y)\n", "return abs(x - y) * 2.0\n"),
        (
            "compiler/codegen/arithmetic.py",
            "builder.fadd(x, y)",
            "builder.fadd(x, code.builder.fadd(y, y))",
        ),
    ],
)
def test_an_edit_to_any_contributing_file_is_noticed(run, tmp_path, file, old, new):
    copy = tmp_path / "site" / "howfar"
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(hf.__file__).parent, copy, ignore=ignored, copy_function=shutil.copyfile)
    before = sorted(copy.rglob("*"))
    assert run(PYTHONPATH=copy.parent) == COMPILED
    assert sorted(copy.rglob("*")) == before  # so the installation may be read-only
    (copy / file).write_text((copy / file).read_text().replace(old, new))
    assert run(PYTHONPATH=copy.parent) in ("14.0 True", "11.0 True")


def test_without_a_writable_folder_each_process_compiles(run, tmp_path):
    (tmp_path / "file").touch()
    assert run(NUMBA_CACHE_DIR=tmp_path / "file" / "cache") == COMPILED


@on_posix
def test_a_folder_that_others_can_write_is_not_used(run, tmp_path):
    assert run() == COMPILED
    (tmp_path / "cache" / "howfar").chmod(0o777)
    assert [run(XDG_CACHE_HOME=tmp_path / "own") for _ in range(2)] == [COMPILED, CACHED]


def test_it_runs_from_a_zip_and_with_numbas_jit_disabled(run, tmp_path):
    package = Path(hf.__file__).parent
    zipped = shutil.make_archive(tmp_path / "site", "zip", package.parent, package.name)
    assert run(PYTHONPATH=zipped, NUMBA_DISABLE_JIT=1) == COMPILED


def test_large_tables_that_differ_have_their_own_code():
    def reader(table):
        return Kernel(lambda n: table[n, n])

    tables = np.zeros((2, 128, 128))
    tables[1, 64, 64] = 5
    assert [reader(table)(64) for table in tables] == [0, 5]


@on_posix
def test_numbas_version_is_in_the_key(run, tmp_path):
    assert run() == COMPILED
    copy = tmp_path / "site" / "numba"
    copy.mkdir(parents=True)
    for path in Path(find_spec("numba").origin).parent.iterdir():
        if path.name == "_version.py":
            (copy / path.name).write_text(
                path.read_text().replace('"version": "0.', '"version": "1.')
            )
        elif path.name != "__pycache__":
            (copy / path.name).symlink_to(path)
    assert run(PYTHONPATH=copy.parent) == COMPILED


def test_the_entries_unused_for_longest_are_evicted(run, tmp_path):
    (folder := tmp_path / "cache" / "howfar").mkdir(0o700, parents=True)
    for age, name in enumerate([f"recent-{0:032}", f"old-{0:032}", "not ours"], 1):
        with (folder / name).open("wb") as file:
            file.truncate(60_000_000)
        os.utime(folder / name, (1e9 - age,) * 2)
    run()
    assert {"recent", "old", "not ours"} & {p.name.split("-")[0] for p in folder.iterdir()} == {
        "recent",
        "not ours",
    }


def test_a_folds_new_constant_compiles_nothing(python, tmp_path):
    code = """
import os, howfar as hf
for scale in (2.5, 4.5):
    metric = hf.Fold(lambda x, y: min(abs(x - y) * scale, scale + 9), finish=lambda d: d**(scale/7))
    assert abs(metric([0, 0], [1, 50]) - (2 * scale + 9) ** (scale / 7)) < 1e-9
    print(len(os.listdir(os.environ["NUMBA_CACHE_DIR"] + "/howfar")))
"""
    first, second = python("-c", code, NUMBA_CACHE_DIR=tmp_path).split()
    assert first == second
