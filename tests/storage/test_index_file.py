"""An index that is saved and opened is the same index, and its file is whole or refused."""

import datetime as dt
import enum
import errno
import json
import pickle
import random
import subprocess
import sys
import uuid
import zipfile
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import ml_dtypes
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_equal

import howfar as hf
from howfar.search.filters import KeptFilters
from howfar.storage import classes, container, index_file
from tests.operations.test_index import FORMS, NUMBERS, TEXTS, check, some
from tests.platforms import on_posix
from tests.specimens import damaged, every_metric


@pytest.fixture
def path(tmp_path):
    return tmp_path / "items.index"


def reopened(index, path):
    index.save(path)
    return hf.Index.open(path)


@pytest.fixture(params=["the same code", "other code"])
def any_release(request, monkeypatch):
    """With other code, each call gives a new stamp, so that nothing packed is ever used."""
    if request.param == "other code":
        monkeypatch.setattr(index_file, "_own_code", lambda: uuid.uuid4().hex)


@every_metric
@pytest.mark.usefixtures("filters", "any_release")
def test_every_metric(specimen, path):
    items, queries = specimen.items(260, 2), specimen.items(5, 1)
    index = hf.Index(items[:230], specimen.metric_for(items))
    if specimen.name == "fold":
        with pytest.raises(TypeError, match="Python function"):
            index.save(path)
        return
    index.add(items[230:250])
    index.remove([3, 240])
    held = [n for n in range(250) if n not in (3, 240)]
    opened = reopened(index, path)
    assert (len(opened), opened.metric) == (248, index.metric)
    check(opened, queries, some(items, held), held)
    opened = reopened(opened, path)  # now with the filters of those searches, and over its own file
    opened.remove(held.pop(0))
    held += opened.add(items[250:]).tolist()
    check(opened, queries, some(items, held), held)


@pytest.mark.parametrize("form", sorted(set(FORMS) - {"function"}))
@pytest.mark.usefixtures("any_release")
def test_every_form(form, path):
    metric, batch = FORMS[form]
    opened = reopened(hf.Index(batch(range(60)), metric), path)
    opened.add(batch(range(60, 90)))
    for index in (opened, pickle.loads(pickle.dumps(hf.Index.open(path)))):
        check(index, batch(range(0, 90, 15)), batch(range(len(index))), range(len(index)))


class Size(enum.StrEnum):
    LARGE = "large"


VALUES = [
    *("a", "\ud800𠮷", b"a", 2**70, -(2**70), 2.5, 1j, Size.LARGE, np.int64(7), np.str_("b")),
    *((1, ("x", None)), frozenset({1, "2"}), Decimal("1.10"), Fraction(1, 3), uuid.UUID(int=5)),
    *(dt.time(1, 2), dt.timedelta(1, 2, 3), dt.datetime(2020, 1, 2, 3, tzinfo=dt.UTC)),
    *(dt.date(2021, 1, 1), pd.Timestamp("2020-05-06 07:08"), np.datetime64("1999-01-01T01:02:03")),
]


@pytest.mark.usefixtures("any_release")
def test_values_of_any_plain_type_as_items_and_keys(path):
    index = hf.Index([*VALUES, None, pd.NA], "exact", by=[*VALUES, None, np.nan])
    found = reopened(index, path).within(VALUES, max_distance=0, by=VALUES)
    assert_equal(found[:2], [range(len(VALUES))] * 2)


@pytest.mark.usefixtures("any_release")
@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
def test_frames_keep_their_names(library, path):
    people = library.DataFrame({"name": ["Ann", "Bo", None], "age": [1, 2, 3], "town": list("xxy")})
    opened = reopened(hf.Index(people, "hamming", by="town"), path)
    assert opened.add(people[:1], by="town") == 3
    found = opened.nearest(people[["town", "age", "name"]], k=2, by="town")
    assert found.indices.tolist() == [[0, 3], [1, 0], [2, -1]]
    ratings = library.DataFrame({"film": list("aabb"), "who": [1, 2, 2, 3], "stars": [1, 2, 3, 4]})
    rows = hf.pivot(ratings, "film", "who", "stars")
    check(reopened(hf.Index(rows, "cosine"), path), rows, rows, range(2))


def test_files_are_found_from_any_folder(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text("one two three " * 9)
    hf.Index([Path("a.txt")], "ncd").save(path)
    monkeypatch.chdir(tmp_path.parent)
    assert hf.Index.open(path).nearest(["one two three " * 9], 1).scores == 0


def test_an_empty_index(path):
    opened = reopened(hf.Index([], "tfidf_cosine"), path)
    assert len(opened) == 0
    opened.add(TEXTS)
    assert opened.metric == hf.TfidfCosine().fit(TEXTS)


class Mine(hf.Euclidean):
    pass


@pytest.mark.parametrize(
    ("items", "metric", "cause"),
    [
        (["a"], lambda a, b: 0, "Python function"),
        (["a"], hf.Jaccard(tokens=str.split), "Python function"),
        ([{"x": "a"}], hf.Record({"x": lambda a, b: 0}), "Python function"),
        ([[1]], hf.KernelDistance(np.dot), "Python function"),
        ([[1]], Mine(), "Python function"),
        ([], hf.NGD(hf.OpenSearch("http://me:secret@localhost", "i", "f")), "OpenSearch"),
        ([object()], "exact", "object in it"),
    ],
)
def test_what_cannot_be_saved_leaves_the_earlier_file(items, metric, cause, path):
    hf.Index([[1]]).save(path)
    earlier = path.read_bytes()
    with pytest.raises(TypeError, match=cause) as refusal:
        hf.Index(items, metric).save(path)
    assert "secret" not in str(refusal.value)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (earlier, [path])


def test_other_files_are_neither_opened_nor_replaced(path):
    path.write_text("name,town\n" * 9)
    with pytest.raises(ValueError, match="not an index"):
        hf.Index.open(path)
    with pytest.raises(FileExistsError, match="not replaced"):
        hf.Index([[1]]).save(path)


def test_a_later_format_is_named(path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(index_file, "FORMAT", 2)
        hf.Index([[1]]).save(path)
    with pytest.raises(ValueError, match="format 2"):
        hf.Index.open(path)


def test_a_file_cannot_name_code():
    for name in ("os:system", "howfar.__main__:main", "howfar.items.blobs:as_blobs"):
        with pytest.raises(ValueError, match="no part of an index"):
            classes.named_tuple(name, "echo")


def test_a_removed_item_is_not_in_the_file(path):
    index = hf.Index([*TEXTS, "forget me"], hf.Jaccard(tokens=hf.Words()), by=[1] * 90 + ["my key"])
    index.remove(90)
    index.save(path)
    assert not any(trace in path.read_bytes() for trace in (b"forget", b"my key"))


def embeddings(count, dimensions=96):
    chance = np.random.default_rng(0)
    rows = chance.normal(size=(count, 8)) @ chance.normal(size=(8, dimensions))
    return rows + chance.normal(size=rows.shape) / 4


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.int8, np.uint8, np.float32])
@pytest.mark.parametrize("as_frame", [False, True], ids=["array", "frame"])
def test_a_file_is_under_twice_its_items(dtype, as_frame, path):
    rows = (embeddings(20_000) * 6 + 60).astype(dtype)
    if as_frame and dtype is not ml_dtypes.bfloat16:
        index = hf.Index(pl.DataFrame({"vector": rows}), "cosine")
    else:
        index = hf.Index(rows, "cosine")
    check(index, rows[:3], rows.astype(float), range(len(rows)))
    check(reopened(index, path), rows[:3], rows.astype(float), range(len(rows)))
    assert rows.nbytes < path.stat().st_size < 2 * rows.nbytes


def test_the_filter_is_saved_and_the_items_stay_in_the_file(path, monkeypatch):
    rows = embeddings(20_000).astype(np.float32)
    hf.Index(rows).save(path)
    monkeypatch.setattr(KeptFilters, "get", lambda self, key, build: self.built[key])
    with monkeypatch.context() as opening:
        opening.setattr(container.Reader, "read", None)
        opened = hf.Index.open(path)
        assert len(opened) == 20_000
    assert "sketches" in str(hf.explain(opened.nearest, rows[:1])).splitlines()[1]
    assert opened.nearest(rows[7:8], 1).indices == 7
    assert not opened._state.segments[0].items.prepared.packed.rows.flags.writeable


@pytest.mark.parametrize("simd", ["avx512f", "sse2"])
@pytest.mark.slow
def test_a_file_from_another_processor(simd, path, python):
    np.save(path.with_suffix(".npy"), rows := embeddings(5000).astype(np.float16))
    code = "import sys, numpy, howfar; howfar.Index(numpy.load(sys.argv[1])).save(sys.argv[2])"
    python("-c", code, path.with_suffix(".npy"), path, HOWFAR_SIMD=simd)
    check(hf.Index.open(path), rows[:9], rows, range(5000))


def test_many_segments(path, retune):
    retune(segment=40 * 8 * 25)
    index, shown = hf.Index(NUMBERS, "seuclidean"), []
    assert index.metric == hf.SEuclidean().fit(NUMBERS)
    index.add(NUMBERS[:5])
    index.remove(range(20, 60))
    held, opened = [*range(20), *range(60, 95)], reopened(index, path)
    assert len(json.loads(zipfile.Path(path, "manifest.json").read_text())["segments"]) == 3
    check(opened, NUMBERS[:9], NUMBERS[np.array(held) % 90], held)
    opened.nearest(NUMBERS, progress=lambda done, total: shown.append(done / total))
    assert shown == sorted(shown)
    assert shown[-1] == 1


@on_posix
def test_a_full_disk_leaves_the_earlier_file(path, python):
    hf.Index([[1]]).save(path)
    code = """
import resource, sys, numpy, howfar
index = howfar.Index(numpy.ones((1000, 1000)), "manhattan")
index.nearest(numpy.ones((1, 1000)))
resource.setrlimit(resource.RLIMIT_FSIZE, (2**21, 2**21))
try:
    index.save(sys.argv[1])
except OSError as error:
    print(error.errno)
"""
    assert python("-c", code, path) == str(errno.EFBIG)
    assert (len(hf.Index.open(path)), list(path.parent.iterdir())) == (1, [path])


def test_a_killed_save_leaves_the_earlier_file(path):
    hf.Index([[1]]).save(path)
    code = """
import os, sys, howfar
from howfar.engines.segments import Segment
Segment.build_filter = lambda self: os._exit(9)
howfar.Index([[1], [2]]).save(sys.argv[1])
"""
    assert subprocess.run([sys.executable, "-c", code, path], check=False).returncode == 9
    assert hf.Index.open(path).nearest([[1]], 2).indices.tolist() == [[0, -1]]


@on_posix
def test_a_file_that_is_cut_after_opening(path):
    opened = reopened(hf.Index(embeddings(500)), path)
    with path.open("rb+") as file:
        file.truncate(5000)
    with pytest.raises(ValueError, match="cut short"):
        opened.nearest(embeddings(1))


WORDS = [f"{n * 7919 % 100_003:x} {n % 97}" for n in range(9000)]
DAMAGED = {
    "sketches": lambda: (embeddings(3000, 48).astype(np.float16), "cosine"),
    "tree": lambda: (embeddings(9000, 2), "euclidean"),
    "strings": lambda: (WORDS, "levenshtein"),
    "texts": lambda: (WORDS, "tfidf_cosine"),
    "bits": lambda: (hf.Bits(np.packbits(embeddings(9000, 64) > 0, axis=1)), "jaccard"),
}


@pytest.mark.parametrize("kind", DAMAGED)
def test_damage_gives_an_error_or_changes_nothing(kind, path):
    (items, metric), chance, refused = DAMAGED[kind](), random.Random(kind), 0

    def use(index):
        found = [*index.nearest(items[:2]), *index.within(items[:2], max_distance=0.1)]
        return [*found, len(pickle.dumps(index))]

    hf.Index(items, metric).save(path)
    content, expected = path.read_bytes(), use(hf.Index.open(path))
    for n in range(150):
        (copy := path.with_name(str(n))).write_bytes(damaged(content, chance))
        try:
            assert_equal(use(hf.Index.open(copy)), expected)
        except ValueError as error:
            refused += 1
            assert "damaged" in str(error)  # noqa: PT017
    assert refused > 100


@pytest.mark.slow
def test_damage_with_bounds_checking(python):
    assert "5 passed" in python(
        "-m", "pytest", "-q", __file__, "-k", "damage_gives", NUMBA_BOUNDSCHECK=1
    )


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not keep to this limit")
def test_an_index_larger_than_the_process_may_hold(path, python, retune):
    retune(segment=2**25)
    rows = np.random.default_rng(0).standard_normal((130_000, 768), np.float32)
    hf.Index(rows).save(path)
    code = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[2]),) * 2)
import numpy, howfar
index = howfar.Index.open(sys.argv[1])
index.remove(0)
queries = numpy.random.default_rng(0).standard_normal((2, 768), numpy.float32)
index.add(queries[:1])
print(*index.nearest(queries, 1).indices.ravel())
"""
    limits = {"OPENBLAS_NUM_THREADS": 1}
    assert python("-c", code, path, str(rows.nbytes * 3 // 4), **limits) == "130000 1"
