"""Tables whose generator knows who is who."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics.cluster import pair_confusion_matrix

import howfar as hf
from benchmarks.people import people
from howfar.linking.valley import first_valley


def f1(truth, groups):
    (_, wrong), (missed, right) = pair_confusion_matrix(truth, groups)
    return 2 * right / (2 * right + wrong + missed)


@pytest.fixture(scope="module")
def everyone():
    return people(3000, seed=5)


def test_duplicates_are_found_in_any_order_and_on_any_threads(everyone):
    steps = []
    found = hf.dedupe(everyone.drop("person"), progress=lambda *step: steps.append(step))
    assert f1(everyone["person"], found.groups) > 0.99
    assert steps == sorted(steps)
    assert steps[-1] == (100, 100)
    order = np.random.default_rng(0).permutation(len(everyone))
    again = hf.dedupe(everyone.drop("person")[order], workers=1)
    assert f1(found.groups[order], again.groups) == 1
    np.testing.assert_array_equal(found.probabilities[order], again.probabilities)
    sizes = [len(set(found.groups_at(least))) for least in (0.05, 0.5, 0.999)]
    assert sizes[0] <= sizes[1] < sizes[2]


@pytest.mark.parametrize("job", [{}, {"one_to_one": True}, {"all_pairs": True}])
def test_partners_are_found_in_any_order(everyone, job):
    is_first = pl.col("person").is_first_distinct()
    left, right = everyone.filter(~is_first).filter(is_first), everyone.filter(is_first)
    pairs = hf.link(left.drop("person"), right.drop("person"), **job).pairs
    right_ones = (left["person"][pairs.left] == right["person"][pairs.right]).sum()
    # Where a row may have several partners, some of its household pass for them.
    assert 2 * right_ones / (len(pairs.left) + len(left)) > (0.9 if "all_pairs" in job else 0.98)
    again = hf.link(left.drop("person").reverse(), right.drop("person").reverse(), **job).pairs
    np.testing.assert_array_equal(len(right) - 1 - again.right[::-1], pairs.right)


def test_restraint_where_there_is_nothing_to_find():
    table = people(3000, repeated=0, seed=6).drop("person")
    assert len(set(hf.dedupe(table).groups)) >= 0.99 * len(table)
    assert len(hf.link(table[:1500], table[1500:]).pairs.left) <= 0.05 * 1500


def test_earlier_groups_keep_their_numbers(everyone):
    table = everyone.drop("person")
    earlier = hf.dedupe(table[:2600]).groups * 3 + 7
    groups = hf.dedupe(table, previous=[*earlier, *[None] * 400]).groups
    np.testing.assert_array_equal(groups[:2600], earlier)
    assert np.setdiff1d(groups, earlier).min() == earlier.max() + 1
    assert f1(everyone["person"], groups) > 0.99


def test_decisions_teach_about_other_pairs(everyone):
    """Here a household is to count as one."""
    table = everyone.drop("person")
    homes = table.with_row_index().filter(pl.col("street") != "")
    pairs = homes.join(homes, on=["street", "surname", "postcode"], maintain_order="left").filter(
        pl.col("index") < pl.col("index_right"), pl.col("born") != pl.col("born_right")
    )
    left, right = pairs["index"].to_numpy(), pairs["index_right"].to_numpy()
    decisions = [(int(i), int(j), True) for i, j in zip(left[:60], right[:60], strict=True)]
    before, after = (hf.dedupe(table, decisions=given).groups for given in (None, decisions))
    assert (after[left[:60]] == after[right[:60]]).all()
    joined = [np.mean(groups[left[60:]] == groups[right[60:]]) for groups in (before, after)]
    assert joined[1] > joined[0] + 0.1


def test_rows_that_are_all_but_equal_do_not_hide_the_typos():
    chance = np.random.default_rng(0)
    typos, chance_pairs = chance.normal(0.8, 0.04, 200), chance.uniform(0.15, 0.45, 300)
    heights = np.concatenate([np.ones(150), typos, chance_pairs])
    assert 0.45 < first_valley(heights, 1000) < 0.7
