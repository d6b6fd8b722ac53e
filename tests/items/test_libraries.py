"""The same data gives the same scores, whichever library holds it."""

from decimal import Decimal
from fractions import Fraction
from functools import partial
from math import nan

import ml_dtypes
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata

import howfar as hf
from tests.reference import every_score


class Tensor:
    """It speaks only DLPack."""

    def __init__(self, values):
        self._array = np.array(values, float if None in np.ravel(values) else None)

    def __dlpack__(self, **options):
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()


def _columns(rows):
    return {f"c{n}": list(cells) for n, cells in enumerate(zip(*rows, strict=True))}


COLUMNS = {
    "pandas": pd.Series,
    "nullable": pd.array,
    "nullable series": lambda cells: pd.Series(pd.array(cells)),
    "pandas on Arrow": lambda cells: pa.array(cells).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.Series,
    "arrow": pa.array,
    "chunked": lambda cells: pa.chunked_array([pa.array(cells)[:1], pa.array(cells)[1:]]),
}
ITEMS = COLUMNS | {
    "numpy": np.array,
    "masked": lambda cells: np.ma.array([c or 0 for c in cells], mask=[c is None for c in cells]),
    "dlpack": Tensor,
}
TABLES = {
    "numpy": np.array,
    "dlpack": Tensor,
    "pandas": lambda rows: pd.DataFrame(_columns(rows)),
    "nullable": lambda rows: pd.DataFrame({n: pd.array(c) for n, c in _columns(rows).items()}),
    "polars": lambda rows: pl.DataFrame(_columns(rows)),
    "lazy": lambda rows: pl.LazyFrame(_columns(rows)),
    "arrow": lambda rows: pa.table(_columns(rows)),
    "batch": lambda rows: pa.record_batch(_columns(rows)),
    "polars arrays": lambda rows: pl.Series(rows).list.to_array(len(rows[0])),
    "arrow arrays": lambda rows: pa.array(rows, pa.list_(pa.array(rows[0]).type, len(rows[0]))),
}
TABLES |= {
    f"list of {name}": lambda rows, item=item: list(map(item, rows)) for name, item in ITEMS.items()
}

SCIPY = {
    "manhattan": partial(pdist, metric="cityblock"),
    "hamming": lambda rows: pdist(rows, "hamming") * 3,
    "spearman": lambda rows: pdist(rankdata(rows, axis=1), "correlation"),
}
FLAGS = [[True, False, True], [True, True, False], [False, False, True]]
NUMBERS = [[1.5, 0.0, 2.0], [3.0, 1.0, 0.5], [0.0, 4.0, 1.0]]
ROWS = {
    "flags": (FLAGS, ["jaccard", "yule", "hamming", "cosine", "manhattan"]),
    "zeros and ones": (np.array(FLAGS, int).tolist(), ["jaccard", "hamming", "manhattan"]),
    "numbers": (NUMBERS, ["manhattan", "cosine", "jensenshannon", "spearman", "hamming"]),
}


@pytest.mark.parametrize("with_gap", [False, True])
@pytest.mark.parametrize("kind", ROWS)
def test_rows_of_numbers(kind, with_gap, subtests):
    rows, names = ROWS[kind]
    rows = [*rows, [rows[0][0], None, rows[0][2]]] if with_gap else rows
    floats = np.array(rows, float)
    for metric in map(hf.metric, names):
        expected = SCIPY.get(metric.name, partial(pdist, metric=metric.name))(floats[:3])
        expected = squareform(expected)
        expected = np.pad(expected, (0, with_gap), constant_values=nan)
        for name, table in TABLES.items():
            with subtests.test(metric=metric.name, table=name):
                assert_allclose(hf.pairwise(table(rows), metric=metric), expected, atol=1e-12)
                found = hf.Index(table(rows), metric).nearest(table(rows), k=1)
                assert_allclose(found.scores[:3, 0], 0, atol=1e-12)
        for name, item in ITEMS.items():
            with subtests.test(metric=metric.name, item=name):
                found = metric.distance(item(rows[0]), item(rows[-1]))
                assert_allclose(found, expected[0][-1], atol=1e-12)


@pytest.mark.parametrize(
    ("items", "names"),
    [
        (["kitten", None, "sitting"], ["levenshtein", "jaro", "dice", "tfidf_cosine", "ncd"]),
        ([["a", "b"], None, ["b", "c", "a"]], ["levenshtein", "jaccard"]),
        ([[5, 7], None, [7, 9, 5]], ["indel", "jaccard"]),
        ([FLAGS[0], None, FLAGS[1]], ["jaccard", "hamming", "levenshtein"]),
        ([NUMBERS[0], None, NUMBERS[1]], ["manhattan", "hamming", "adjusted_cosine"]),
    ],
)
def test_columns_of_items(items, names, subtests):
    for metric in (hf.metric(name).fit(items) for name in names):
        expected = np.full((3, 3), nan)
        expected[::2, ::2] = every_score(metric, items[::2], items[::2])
        columns = {"list": list} | {n: c for n, c in COLUMNS.items() if "nullable" not in n}
        for name, column in columns.items():
            with subtests.test(metric=metric.name, column=name):
                assert_allclose(hf.pairwise(column(items), metric=metric), expected, atol=1e-12)


@pytest.mark.parametrize("name", ITEMS)
def test_other_numbers_are_members_only_if_they_cannot_be_vectors(name):
    item = ITEMS[name]
    assert hf.similarity(item([1, 5, 7]), item([5, 7]), "jaccard") == 2 / 3
    with pytest.raises(ValueError, match="members or counts"):
        hf.similarity(item([1, 5, 7]), item([5, 7, 9]), "jaccard")


@pytest.mark.parametrize("name", ["pandas", "nullable", "polars", "arrow"])
def test_hamming_on_rows_with_missing_cells(name):
    rows = [["a", "b", None], ["a", "c", None], [None] * 3, [None] * 3, ["a", "b", "c"]]
    found = hf.pairwise(TABLES[name](rows), metric="hamming")
    assert_array_equal(found[[0, 2]], [[0, 1, nan, nan, 1], [nan] * 5])


@pytest.mark.parametrize("name", ["nullable", "polars", "arrow", "polars arrays", "list of masked"])
def test_no_library_rounds_a_large_integer(name):
    table = TABLES[name]([[2**60, 1], [2**60 + 1, 1], [None, 1]])
    with pytest.raises(ValueError, match=r"2\*\*53"):
        hf.pairwise(table)


@pytest.mark.parametrize("exact", [Decimal, Fraction])
def test_exact_numbers_are_refused_where_integers_are(exact):
    assert hf.distance([exact("0.5")], [exact(2)]) == 1.5
    with pytest.raises(ValueError, match=r"2\*\*53"):
        hf.distance([exact(2**60)], [exact(2**60 + 1)])


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn])
def test_narrow_floats(dtype):
    rows = np.array([[0, 0], [3, 4]], dtype)
    assert hf.distance(*rows) == 5
    for form in (rows, list(rows)):
        assert_array_equal(hf.pairwise(form), np.float32([[0, 5], [5, 0]]), strict=True)


def test_torch_tensors():
    torch = pytest.importorskip("torch")
    rows = torch.tensor([[0.0, 0], [3, 4]], requires_grad=True)
    for form in (rows, rows.bfloat16(), list(rows.bfloat16())):
        assert hf.Index(form).nearest(form, k=2).scores.tolist() == [[0, 5], [0, 5]]
    assert hf.similarity(*torch.tensor(FLAGS[:2]), "jaccard") == 1 / 3


@pytest.mark.parametrize(
    "hold",
    [
        pl.Series,
        lambda rows: pl.DataFrame({"x": rows[:, 0], "y": rows[:, 1]}),
        lambda rows: pa.FixedSizeListArray.from_arrays(rows.ravel(), 2),
        lambda rows: pd.Series(list(rows)),
        lambda rows: pd.DataFrame(rows, copy=False),
        lambda rows: tuple(rows),
        Tensor,
    ],
)
def test_an_index_copies_its_vectors(hold):
    rows = np.array([[0.0, 0], [3, 4]])
    held = hold(rows)
    index = hf.Index(held)
    getattr(held, "_array", rows)[:] = 9
    assert index.nearest([[0, 0]], k=2).scores.tolist() == [[0, 5]]


@pytest.mark.parametrize(
    "hold",
    [
        pd.Series,
        lambda sets: pd.DataFrame({"tags": sets}),
        lambda sets: pl.Series(sets, dtype=pl.Object),
        lambda sets: np.array(sets, object),
    ],
)
def test_an_index_copies_its_sets(hold):
    sets = [{"a"}, {"b"}]
    for metric in ("jaccard", hf.Function(lambda a, b: len(np.ravel(a)[0] ^ np.ravel(b)[0]) / 2)):
        index = hf.Index(hold(sets), metric)
        sets[1].add("a")
        assert index.nearest([{"a"}], k=2).scores.tolist() == [[0, 1]]
        sets[1].remove("a")


@pytest.mark.parametrize("library", [pd, pa])
def test_a_frame_may_repeat_a_name_that_is_not_asked_for(library):
    cells, names = [["Ann", "Anne"], [1, 2], [3, 4]], ["name", "phone", "phone"]
    frame = pa.table(cells, names)
    frame = frame.to_pandas() if library is pd else frame
    found = hf.within(frame, metric=hf.Record({"name": "levenshtein"}), min_similarity=0.7)
    assert found.to_frame(frame, backend="polars").row(0) == ("Ann", 1, 3, "Anne", 2, 4, 0.75)
    with pytest.raises(ValueError, match="2 columns are named 'phone'"):
        hf.pairwise(frame, metric=hf.Record({"phone": "euclidean"}))


def test_haversine_goes_by_the_names_of_its_columns():
    frame = pd.DataFrame({"lon": [-0.1278, 2.3522], "lat": [51.5074, 48.8566]})
    other = pl.DataFrame({"Latitude": frame["lat"], "Longitude": frame["lon"]})
    record = hf.Record({("lon", "lat"): "haversine"})
    found = [
        hf.pairwise(frame, metric="haversine")[0, 1],
        hf.pairwise(other, frame, "haversine")[0, 1],
        hf.Index(frame, "haversine").nearest(other, k=2).scores[0, 1],
        hf.distance(frame.iloc[0], frame.iloc[1], "haversine"),
        1 / hf.pairwise(frame, metric=record, similarity=True)[0, 1] - 1,
    ]
    assert_allclose(found, 343.56, atol=0.01)


@pytest.mark.parametrize(
    ("a", "b", "equal"),
    [
        ("İzmir Çelik", "İZMİR ÇELİK", True),
        ("Işık", "IŞIK", True),
        ("İzmir", "izmir", True),
        ("ab\u200bc\u2060d\u00ade\ufeff", "abcde", True),
        ("−120.50", "-120.50", True),
        ("INV-001, 2024-03-04 #7", "inv 001 2024 03 04 7", True),
        ("-120.50", "120.50", False),
        ("120.50-", "120.50", False),
        ("(–7)", "7", False),
        ("-$120", "$120", False),
        (".5", "5", False),
        ("5%", "5", False),
        ("C#", "C", False),
    ],
)
def test_cleaning_keeps_what_changes_the_meaning(a, b, equal):
    assert (hf.Levenshtein(tokens=hf.Chars(clean=True)).distance(a, b) == 0) == equal
