"""Tables with known answers: public ones, parts of those, and invented ones."""

import random
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from sklearn.datasets import load_iris, load_wine

from benchmarks import texts
from benchmarks.people import mistyped, people

JOBS = {
    "restaurants": "dedupe",
    "historical-people": "dedupe",
    "patent-holders": "dedupe",
    "cora": "dedupe",
    "febrl2": "dedupe",
    "febrl4": "one_to_one",
    "dblp-acm": "one_to_one",
    "abt-buy": "one_to_one",
    "dblp-scholar": "all_pairs",
    "amazon-google": "all_pairs",
    "agencies": "best",
}


class Known(NamedTuple):
    source: str
    variant: str
    job: str
    tables: list[pl.DataFrame]
    """Rows that are the same thing have the same `entity`."""
    pairs: set[tuple[int, int]] | None = None
    """The true links, where they are not just those within entities."""

    @property
    def inputs(self) -> list[pl.DataFrame]:
        return [table.drop("entity") for table in self.tables]

    def f1(self, found: np.ndarray) -> float:
        """Of a group for each row, or of two rows of linked positions."""
        if self.job == "dedupe":
            table = self.tables[0].with_columns(group=found)
            both, ours, true = (
                _pairs(table, *by) for by in (["group", "entity"], ["group"], ["entity"])
            )
        else:
            links = self.pairs or set(_joined(*self.tables).iter_rows())
            both, ours, true = (
                len(links & set(zip(*found.tolist(), strict=True))),
                len(found[0]),
                len(links),
            )
        return 2 * both / (ours + true) if true else float("nan")


def _pairs(table: pl.DataFrame, *by: str) -> int:
    sizes = table.group_by(by).len()["len"].to_numpy().astype(np.int64)
    return int(sizes @ (sizes - 1)) // 2


def _joined(left: pl.DataFrame, right: pl.DataFrame) -> pl.DataFrame:
    both = left.with_row_index("a").join(right.with_row_index("b"), on="entity")
    return both.select("a", "b")


def public(name: str) -> Known:
    from scipy.sparse import coo_array, csgraph

    def read(part: str) -> pl.DataFrame:
        return pl.read_csv(texts.DATA / "linking" / name / f"{part}.csv.gz", infer_schema=False)

    left, truth = read("a"), read("truth")
    if JOBS[name] == "dedupe":
        table = left.join(truth, on="id", maintain_order="left")
        table = table.with_columns(entity=pl.col("cluster").rank("dense").cast(int))
        return Known(name, "", "dedupe", [table.drop("id", "cluster")])
    right = read("b")
    places = [{label: n for n, label in enumerate(side["id"])} for side in (left, right)]
    pairs = {(places[0][a], places[1][b]) for a, b in truth.iter_rows()}
    (i, j), size = np.array(list(pairs)).T, len(left) + len(right)
    graph = coo_array((np.ones(len(i)), (i, j + len(left))), (size, size))
    entities = np.split(csgraph.connected_components(graph)[1].astype(int), [len(left)])
    sides = [
        side.drop("id").with_columns(entity=own)
        for side, own in zip((left, right), entities, strict=True)
    ]
    return Known(name, "", JOBS[name], sides, pairs)


def _single(table: pl.DataFrame) -> pl.DataFrame:
    return table.unique("entity", keep="first", maintain_order=True)


def _some(table: pl.DataFrame, rows: int, seed: int = 0) -> pl.DataFrame:
    """Whole entities, with about so many rows."""
    return table.filter(
        (pl.col("entity") * 7919 + seed * 104_729) % 10_007 < 10_007 * rows / len(table)
    )


def _of_one_table(source: str, table: pl.DataFrame) -> Iterator[Known]:
    table = _some(table, 6000)
    yield Known(source, "distinct", "dedupe", [_single(table)])
    few = table.filter(pl.col("entity").is_first_distinct() | (pl.col("entity") % 9 == 0))
    yield Known(source, "few", "dedupe", [few])
    firsts, rest = _single(table), table.filter(~pl.col("entity").is_first_distinct())
    yield Known(source, "split", "all_pairs", [_single(rest), firsts])
    yield Known(source, "split", "one_to_one", [firsts, _single(rest)])
    yield Known(source, "split", "all_pairs", [firsts.filter(pl.col("entity") % 3 > 0), rest])
    yield Known(source, "split", "best", [rest, firsts.filter(pl.col("entity") % 3 > 0)])
    yield from _without_partners(source, firsts, firsts, _single(rest))
    for seed, rows in enumerate([4, 5, 6, 8, 10, 15, 30, 100]):
        if len(part := _some(few if seed % 2 else table, rows, seed)) > 1:
            yield Known(source, "tiny", "dedupe", [part])


def _without_partners(
    source: str, left: pl.DataFrame, right: pl.DataFrame, others: pl.DataFrame | None = None
) -> Iterator[Known]:
    """Given `others`, also with a few partners from those."""
    odd = pl.col("entity") % 2 == 1
    for job in ("one_to_one", "all_pairs", "best"):
        yield Known(source, "distinct", job, [left.filter(odd), right.filter(~odd)])
        if others is not None:
            few = pl.concat([right.filter(~odd), others.filter(pl.col("entity") % 20 == 1)])
            yield Known(source, "few", job, [left.filter(odd), few])


def _of_two_tables(known: Known) -> Iterator[Known]:
    source, (left, right) = known.source, known.tables
    right = right.filter(
        pl.col("entity").is_in(left["entity"].implode())
        | (pl.col("entity") % (len(right) // 5000 + 1) == 0)
    )
    yield Known(source, "stacked", "dedupe", [pl.concat([left, right])])
    yield Known(source, "distinct", "dedupe", [_single(left)])
    yield from _without_partners(source, left, right, right)
    half = [left.filter(pl.col("entity") % 4 != 0), right.filter(pl.col("entity") % 4 != 1)]
    yield Known(source, "part", known.job, half)
    yield Known(source, "part", "best", half[::-1] if known.job == "all_pairs" else half)
    for seed, rows in enumerate([3, 5, 8, 20, 60]):
        own = _some(left, rows, seed)
        others = pl.concat(
            [right.join(own[1:], on="entity", how="semi"), right.sample(3, seed=seed)]
        )
        for job in ("best", "one_to_one", "all_pairs") if len(own) else ():
            yield Known(source, "tiny", job, [own, others.unique(maintain_order=True)])


def addresses(count: int, seed: int = 0) -> pl.DataFrame:
    """Chinese addresses: real townships, invented houses, and copies that are cut or mistyped."""
    chance, folder = random.Random(seed), texts.DATA / "china-places"
    places = {
        row["code"]: row["name"]
        for level in ("provinces", "cities", "areas", "streets")
        for path in folder.glob(f"{level}.csv")
        for row in pl.read_csv(path, infer_schema=False).iter_rows(named=True)
    }
    towns = chance.sample([code for code in places if len(code) > 6], count // 12)
    rows = []
    for entity in range(count):
        town = chance.choice(towns)
        parts = [places.get(town[:length], "") for length in (2, 4, 6, 9)]
        road = chance.choice(["建国", "人民", "解放", "中山", places[chance.choice(towns)][:2]])
        parts += [f"{road}路", f"{chance.randint(1, 400)}号"]
        rows.append((entity, "".join(parts)))
        while chance.random() < 0.3:
            copy = [part.rstrip("省市区县") if chance.random() < 0.3 else part for part in parts]
            copy[chance.randrange(4)] = ""
            rows.append((entity, "".join(copy)))
    return pl.DataFrame(list(dict.fromkeys(rows)), ["entity", "address"], orient="row")


def _with_typos(names: list[str], seed: int = 0) -> pl.DataFrame:
    chance = random.Random(seed)
    rows = list(enumerate(dict.fromkeys(names)))
    copies = [
        (n, mistyped(name, chance), name)
        for n, name in rows
        if len(name) > 11 and chance.random() < 0.4
    ]
    # With another digit, it could be another film.
    rows += [
        (n, copy)
        for n, copy, name in copies
        if re.findall(r"\d+", copy) == re.findall(r"\d+", name)
    ]
    return pl.DataFrame(rows, ["entity", "name"], orient="row")


def _entered_twice(rows: list[list[str]], columns: list[str]) -> pl.DataFrame:
    """Some rows get a copy with a typo in one of its longer words."""
    chance, table = random.Random(0), [[n, *row] for n, row in enumerate(rows)]
    for n, text, *rest in chance.sample(table, len(table) // 4):
        word = chance.choice([word for word in text.split() if len(word) > 4])
        table.append([n, text.replace(word, mistyped(word, chance), 1), *rest])
    return pl.DataFrame(table, ["entity", *columns], orient="row")


def _flats(everyone: pl.DataFrame) -> pl.DataFrame:
    chance, homes = (
        random.Random(0),
        _single(everyone).unique("street", keep="first", maintain_order=True),
    )
    rows = [
        [f"Apartment {flat}, {street}", city]
        for street, city in homes[:700].select("street", "city").rows()
        for flat in range(1, chance.randint(2, 7))
    ]
    return _entered_twice(rows, ["address", "city"])


def _clothes(everyone: pl.DataFrame) -> pl.DataFrame:
    chance, rows = random.Random(0), []
    for brand in everyone["surname"].unique(maintain_order=True)[:400]:
        kind = chance.choice(["cotton shirt", "wool jumper", "denim jacket", "running shorts"])
        colours, price = (
            chance.sample(["red", "blue", "green", "white", "navy"], 2),
            chance.randint(9, 90),
        )
        rows += [
            [f"{brand} {kind} {colour} {size}", f"{price}.99"]
            for colour in colours
            for size in "SML"
        ]
    return _entered_twice(rows, ["name", "price"])


def _with_blanks(table: pl.DataFrame) -> pl.DataFrame:
    chance = np.random.default_rng(0)
    blanked = (
        table[name].set(pl.Series(chance.random(len(table)) < 0.25), None)
        for name in table.columns[2:]
    )
    return table.with_columns(blanked)


def every_set() -> Iterator[Known]:
    for name in JOBS:
        yield (known := public(name))
        yield from _of_two_tables(known) if known.tables[1:] else _of_one_table(name, *known.tables)
    everyone = people(6000).rename({"person": "entity"})
    films = pl.read_csv(next((texts.DATA / "movielens-small").glob("movies.csv*")))
    invented = {
        "people": everyone,
        "people, 5 columns": everyone.drop("city", "postcode", "email"),
        "people, 6 columns": everyone.drop("postcode", "email"),
        "people, 4 columns": everyone.select(
            "entity",
            pl.concat_str("first_name", "surname", separator=" "),
            "born",
            "street",
            "phone",
        ),
        "people, with blanks": _with_blanks(
            everyone.select(
                "entity",
                pl.concat_str("first_name", "surname", separator=" "),
                "born",
                "street",
                "email",
            )
        ),
        "flats": _flats(everyone),
        "clothes": _clothes(everyone),
        "addresses": addresses(4000),
        "films": _with_typos(films["title"].sort().to_list()[:4000]),
    }
    for source, table in invented.items():
        yield Known(source, "whole", "dedupe", [table])
        yield from _of_one_table(source, table)
        # Small tables of households and other neighbours.
        in_order = table.sort("street" if "street" in table.columns else table.columns[1], "entity")
        for start in range(1000, 3400, 200):
            yield Known(source, "tiny", "dedupe", [in_order[start : start + 4 + start % 7]])
    towns = texts.column(texts.DATA / "china-places" / "streets.csv", "name")
    distinct = {
        "townships": pl.DataFrame({"name": list(dict.fromkeys(towns))[:5000]}),
        "films": films.select("title", "genres").unique("title", keep="first", maintain_order=True)[
            4000:
        ],
        "iris": pl.DataFrame(load_iris().data)
        .with_columns(kind=load_iris().target_names[load_iris().target])
        .unique(maintain_order=True),
        "wine": pl.DataFrame(load_wine().data),
    }
    for source, table in distinct.items():
        table = table.with_columns(entity=np.arange(len(table)))
        yield Known(source, "distinct", "dedupe", [table])
        yield from _without_partners(source, table, table)
