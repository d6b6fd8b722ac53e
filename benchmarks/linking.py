"""`dedupe` and `link`: their F1 and restraint on known answers, and their time against Splink."""

from collections.abc import Iterator

import numpy as np
import polars as pl

import howfar as hf
from benchmarks import linking_sets, texts
from benchmarks.harness import Case, Figure
from benchmarks.linking_sets import Known
from benchmarks.people import people

RULES = {
    "people": [
        ("email",),
        ("phone",),
        ("first_name", "born"),
        ("surname", "born"),
        ("street", "postcode"),
        ("first_name", "surname", "city"),
    ],
    "historical-people": [
        ("first_name", "surname"),
        ("surname", "dob"),
        ("first_name", "dob"),
        ("postcode_fake", "first_name"),
        ("postcode_fake", "surname"),
        ("dob", "birth_place"),
    ],
}


def found_in(known: Known, workers: int | None = None) -> np.ndarray:
    if known.job == "dedupe":
        return hf.dedupe(*known.inputs, workers=workers).groups
    job = {} if known.job == "best" else {known.job: True}
    return np.array(hf.link(*known.inputs, **job, workers=workers).pairs[:2])


def by_splink(table: pl.DataFrame, rules: list[tuple[str, ...]], threads: int) -> np.ndarray:
    import duckdb
    from splink import DuckDBAPI, Linker, SettingsCreator, block_on
    from splink.comparison_library import DamerauLevenshteinAtThresholds

    blocks = [block_on(*rule) for rule in rules]
    settings = SettingsCreator(
        link_type="dedupe_only",
        comparisons=[DamerauLevenshteinAtThresholds(name, [1, 2]) for name in table.columns],
        blocking_rules_to_generate_predictions=blocks,
    )
    rows = table.select(pl.all().replace("", None)).with_row_index("unique_id").to_arrow()
    database = DuckDBAPI(duckdb.connect(config={"threads": threads}))
    linker = Linker(database.register(rows), settings, log_level="ERROR")
    linker.training.estimate_probability_two_random_records_match(blocks[2:4], recall=0.8)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=0)
    for block in blocks[0], blocks[2]:
        linker.training.estimate_parameters_using_expectation_maximisation(block)
    pairs = linker.inference.predict(threshold_match_probability=0.5)
    groups = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, 0.5)
    return groups.as_pandas_dataframe().sort_values("unique_id")["cluster_id"].to_numpy()


def _against_splink(known: Known, target: float) -> Iterator[Case | Figure]:
    (table,), label = known.inputs, f"`{known.source}`, {len(known.tables[0]):,}"
    rules = RULES[known.source]
    ours, theirs = known.f1(found_in(known)), known.f1(by_splink(table, rules, 2))
    yield Figure(f"F1 on {label} rows; Splink's", f"{ours:.3f}; {theirs:.3f}")
    peers = {"Splink": lambda n: by_splink(table, rules, n)}
    yield Case(
        f"`dedupe` of {label} rows",
        f"dedupe {label}",
        target,
        lambda n: found_in(known, n),
        peers,
        None,
        (2,),
    )


def _quality() -> Iterator[Figure]:
    scores, wrong_shares = [], {"dedupe": {}, "link": {}}
    for known in linking_sets.every_set():
        if not known.variant:
            scores.append(known.f1(found_in(known)))
            yield Figure(f"F1 on `{known.source}`, {known.job}", f"{scores[-1]:.3f}")
        elif known.variant == "distinct":
            found, rows = found_in(known), len(known.tables[0])
            if known.job == "dedupe":
                wrong_shares["dedupe"][known.source] = 1 - len(set(found)) / rows
            else:
                wrong_shares["link"][known.source] = len(set(found[0])) / rows
    yield Figure("Their mean F1; the target is 0.91", f"{np.mean(scores):.3f}")
    for verb, shares in wrong_shares.items():
        worst = max(shares, key=shares.get)
        median = np.median(list(shares.values()))
        yield Figure(
            f"Rows that `{verb}` pairs where none has a partner",
            f"{median:.1%} in the median, {shares[worst]:.1%} in `{worst}`",
        )


def cases() -> Iterator[Case | Figure]:
    if texts.DATA.exists():
        yield from _quality()
        yield from _against_splink(linking_sets.public("historical-people"), 2)
    for rows in (100_000, 1_000_000):
        table = people(rows).rename({"person": "entity"})
        yield from _against_splink(Known("people", "", "dedupe", [table]), 1)
