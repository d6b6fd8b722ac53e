"""Cases whose right answers anyone can see."""

import pickle
import random
from string import ascii_lowercase

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.datasets import load_iris

import howfar as hf

PEOPLE = [
    ["Ann Walker", "1971-03-09", "4 Mill Lane, York", "01904 555218"],
    ["Omar Haddad", "1990-11-23", "220 Canal Street, Leeds", "0113 5550977"],
    ["Li Wei", "1985-06-30", "9 Orchard Way, Bath", "01225 555634"],
]
COMPANIES = ["Northwind Traders", "Blue Yonder Airlines", "Fabrikam"]


def people(*rows):
    return pl.DataFrame([*rows, *PEOPLE], ["name", "born", "address", "phone"], orient="row")


def are_together(table):
    groups = hf.dedupe(table).groups
    assert len(set(groups[1:])) == len(groups) - 1
    return groups[0] == groups[1]


def test_a_household_is_not_one_person():
    home = ["12 High Street, Derby", "01332 555401"]
    john, mary = ["John Smith", "1960-04-12", *home], ["Mary Smith", "1963-09-27", *home]
    assert not are_together(people(john, mary))
    assert are_together(people(john, ["Jon Smith", *john[1:]]))


def test_a_city_alone_is_too_little():
    london = [None, None, "London", None]
    assert not are_together(people(london, london))
    assert not are_together(pl.DataFrame({"name": [None, None, "Ann Lee"], "city": ["London"] * 3}))


def test_a_missing_address_is_no_conflict():
    peter = ["Peter Jones", "1980-02-17"]
    assert are_together(people([*peter, "7 Elm Road, Hull", None], [*peter, None, None]))


@pytest.mark.parametrize("ids", [[1, 2, 3, 4, 5], ["C-907", "C-12", "C-4410", "C-65", "C-300"]])
def test_identifiers_are_no_evidence(ids):
    table = pl.DataFrame({"customer_id": ids, "name": ["Acme Ltd", "Acme Ltd", *COMPANIES]})
    assert are_together(table)
    assert hf.dedupe(table).kinds == {"customer_id": "identifiers", "name": "text"}


def test_postcodes_and_telephones_are_codes():
    table = pl.DataFrame(
        {
            "postcode": [10115, 10115, 10116, 80331, 20095],
            "phone": [3055501234, 3055501234, 3071198620, 8944417705, 4023390876],
        }
    )
    assert are_together(table)
    assert set(hf.dedupe(table).kinds.values()) == {"codes"}


def test_measurements_that_are_merely_close_are_no_duplicates():
    iris = load_iris(as_frame=True)
    found = hf.dedupe(iris.data.assign(species=iris.target_names[iris.target]))
    assert found.groups[101] == found.groups[142]  # the only equal rows
    assert len(set(found.groups)) >= 148
    assert list(found.kinds.values()) == ["numbers"] * 4 + ["text"]


@pytest.mark.parametrize(
    "pair",
    [
        ("José García", "Jose Garcia"),
        ("I.B.M.", "IBM"),
        ("中國銀行", "中国银行"),
        ("تبريز", "تبریز"),
        ("مُحَمَّد", "محمد"),
        ("Wal-Mart", "Walmart"),
        ("Tom &amp; Jerry", "TOM & JERRY"),
        ("Contoso Pharmaceuticals", "Contoso Pharmaceutcals"),
        ("Contoso Pharmaceuticals", "Contoso Pharmaceuticals Ltd"),
    ],
)
def test_spellings_of_one_name(pair):
    assert are_together(pl.DataFrame({"name": [*pair, *COMPANIES]}))
    found = hf.link(
        *(
            pl.DataFrame({"name": [name, other]})
            for name, other in zip(pair, COMPANIES, strict=False)
        )
    )
    assert (found.pairs.left.tolist(), found.pairs.right.tolist()) == ([0], [0])


@pytest.mark.parametrize(
    "pair",
    [
        ("Partners VII", "Partners VIII"),
        ("建国路88号", "建国路89号"),
        ("C++", "C#"),
        ("神南1-23", "神南12-3"),
    ],
)
def test_names_that_differ_in_what_matters(pair):
    assert not are_together(pl.DataFrame({"name": [*pair, *COMPANIES]}))


@pytest.mark.parametrize("space", [" ", "。"])
def test_long_texts_are_judged_by_more_than_their_start(space):
    chance = random.Random(0)
    letters = ascii_lowercase if space == " " else [chr(0x4E00 + 7 * n) for n in range(2000)]
    words = ["".join(chance.choices(letters, k=chance.randint(3, 9))) for _ in range(5000)]

    def passage(count):
        return space.join(chance.choices(words, k=count)) + space

    terms = passage(400)
    texts = [terms + passage(1200) for _ in range(8)] + [passage(5000) for _ in range(8)]
    copies = [passage(5) + texts[0], texts[9][:-40]]
    assert hf.dedupe(texts + copies).groups.tolist() == [*range(16), 0, 9]


def test_rows_that_differ_only_in_columns_too_many_to_compare_are_not_certain():
    chance = np.random.default_rng(0)
    many_values, few_values = chance.integers(50, size=(60, 32)), chance.integers(3, size=(62, 9))
    many_values = np.vstack([many_values, many_values[:2]])
    few_values[61] = few_values[1]
    found = hf.dedupe(pl.DataFrame(np.hstack([many_values, few_values])), min_probability=1)
    assert found.groups.tolist() == [*range(61), 1]


def test_long_names_that_differ_in_one_word_are_doubtful():
    banks = [f"中国{name}银行股份有限公司北京分行" for name in ("工商", "建设")]
    first = hf.dedupe(pl.DataFrame({"name": [*banks, *COMPANIES]})).doubtful().row(0, named=True)
    assert [first["left_name"], first["right_name"]] == banks
    assert first["probability"] < 0.8


@pytest.mark.parametrize(
    ("columns", "groups"),
    [
        ({"a": []}, []),
        ({"a": ["Acme"]}, [0]),
        ({"a": [None, "", " ", "N/A"]}, [0, 1, 2, 3]),
        ({"a": ["Acme", "Acme", "Bolt"], "b": [None] * 3}, [0, 0, 1]),
        ({"a": ["Acme"] * 500, "b": ["Oslo"] * 500}, [0] * 500),
        ({"a": ["?", "!", "…"]}, [0, 1, 2]),
        ({"a": ["-5", "5", "5.5", "-5.0"]}, [0, 1, 2, 0]),
    ],
)
def test_degenerate_tables(columns, groups):
    table = pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
    found = hf.dedupe(table)
    assert found.groups.tolist() == groups
    assert len(found.to_frame()) == len(table)
    assert len(found.merged()) == len(set(groups))
    assert found.doubtful().columns[-1] == "probability"
    assert repr(found).startswith("<Duplicates")
    for other in (table, table[:0]):
        links = hf.link(table, other, one_to_one=True)
        assert links.pairs.left.tolist() == links.pairs.right.tolist()
        assert len(links.to_frame()) == len(links.pairs.left)


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
def test_results_are_frames_of_the_users_library(library):
    table = library(
        {
            "name": ["Peter Jones", "Ann Walker", "Peter Jones", "Petr Jones"],
            "phone": [None, 5550977123, 5551234888, 5551234888],
            "email": ["pjones@example.com", None, "pjones@example.com", None],
            "group": list("aaaa"),
        }
    )
    found = hf.dedupe(table, on=["name", "phone", "email"])
    frames = found.to_frame(), found.merged(), found.doubtful(), hf.link(table, table).to_frame()
    assert {type(frame) for frame in frames} == {type(table)}
    assert pa.table(frames[0])["group_"].to_pylist() == [0, 1, 0, 0]
    assert pa.table(frames[1]).to_pylist()[0] == {
        "name": "Peter Jones",
        "phone": 5551234888,
        "email": "pjones@example.com",
        "group": "a",
        "group_": 0,
        "members": [0, 2, 3],
    }
    with pytest.raises(TypeError, match="to_frame"):
        pickle.dumps(found)


def test_the_shares_of_the_evidence():
    john = ["John Smith", "1960-04-12", "12 High Street, Derby", None]
    found = hf.dedupe(people(john, [john[0], "2003-08-27", john[2], "01332 555401"]))
    shares = found.explain(0, 1)
    assert shares["born"] < 0 == shares["phone"] < min(shares["name"], shares["address"])
    assert sum(map(abs, shares.values())) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("by", ["city", ["city"], np.array(["a", "b", "a", None, None])])
def test_keys_keep_rows_apart(by):
    table = pl.DataFrame({"name": ["Acme Trading"] * 5, "city": ["a", "b", "a", None, None]})
    assert hf.dedupe(table, "name", by).groups.tolist() == [0, 1, 0, 2, 3]
    pairs = hf.link(
        table, table[:2], "name", by if isinstance(by, str | list) else (by, by[:2])
    ).pairs
    assert (pairs.left.tolist(), pairs.right.tolist()) == ([0, 1, 2], [0, 1, 0])


def test_equal_rows_get_as_many_partners_as_the_job_allows():
    left, right = (pl.DataFrame({"name": ["Acme Trading"] * count}) for count in (3, 2))
    found = [
        np.transpose(hf.link(left, right, **job).pairs[:2]).tolist()
        for job in ({}, {"one_to_one": True}, {"all_pairs": True})
    ]
    assert found[:2] == [[[0, 0], [1, 0], [2, 0]], [[0, 0], [1, 1]]]
    assert found[2] == [[i, j] for i in range(3) for j in range(2)]


def test_decisions_are_obeyed_even_on_equal_rows():
    table = pl.DataFrame({"name": ["Acme", "Acme", "Zenith", None]})
    assert hf.dedupe(table, decisions=[(0, 1, False), (3, 2, True)]).groups.tolist() == [0, 1, 2, 2]
    pairs = hf.link(table, table, decisions=[(0, 0, False), (0, 1, False), (2, 3, True)]).pairs
    assert np.transpose(pairs[:2]).tolist() in ([[1, 0], [2, 3]], [[1, 1], [2, 3]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"decisions": [(0, 1, True), (1, 2, True), (2, 0, False)]}, "contradict"),
        ({"decisions": [(0, 1, True)], "previous": [0, 1, None]}, "earlier numbers"),
        ({"decisions": [(0, 3, True)]}, "names the row 3"),
        ({"decisions": [(0, 1, "no")]}, "True or False"),
        ({"previous": [0, 1]}, "2 group numbers for 3"),
        ({"previous": [0, "x", 1]}, "whole numbers"),
        ({"min_probability": 0}, "min_probability"),
        ({"on": "nom"}, "no column 'nom'"),
        ({"by": "nom"}, "no column 'nom'"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        hf.dedupe(people(), **options)


def test_pandas_columns_keep_their_types():
    table = pd.DataFrame(
        {
            "name": ["Acme Trading", "Acme Tradng"],
            "count": pd.array([2**60 + 1, None], "Int64"),
            "seen": pd.to_datetime(["2020-01-01 09:00"] * 2).tz_localize("Asia/Tokyo"),
        },
        index=[7, 3],
    )
    merged = hf.dedupe(table, "name").merged()
    pd.testing.assert_frame_equal(merged[table.columns], table[:1].reset_index(drop=True))
    assert hf.link(table, table, "name").to_frame()["right_count"][0] == 2**60 + 1


def test_a_word_that_is_swapped_makes_another_thing():
    streets = [f"{n} {name} Road" for n in (3, 18, 41, 96) for name in ("Ashby", "Kirk", "Otley")]
    flats = [f"Flat {flat}, {street}, Leeds" for street in streets for flat in range(1, 6)]
    shirts = [
        f"{maker} cotton shirt {colour} {size}"
        for maker in ("Northwind Traders", "Contoso", "Fabrikam")
        for colour in ("red", "blue")
        for size in "SML"
    ]
    for names in flats, shirts, ["100 North Main Street, Dayton", "100 South Main Street, Dayton"]:
        assert len(set(hf.dedupe(pl.DataFrame({"name": names})).groups)) == len(names)


@pytest.mark.parametrize("form", [list, pl.Series, pd.Series, pa.array])
def test_one_column_needs_no_table(form):
    names = form(["José García", "Mary Smith", None, "Jose Garcia"])
    assert hf.dedupe(names).groups.tolist() == [0, 1, 2, 0]
    assert hf.link(names[:2], names[2:]).pairs.right.tolist() == [1]
