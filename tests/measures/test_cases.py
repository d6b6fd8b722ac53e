"""Small inputs with known answers."""

import json
from pathlib import Path

import numpy as np
import pytest

import howfar as hf

CASES = json.loads(Path(__file__).with_name("cases.json").read_text("utf-8"))


def _items(case):
    return [np.array(case[side], case["dtype"]) if "dtype" in case else case[side] for side in "ab"]


def _metric(case):
    metric = hf.metric(case["metric"], **case.get("params", {}))
    return metric.fit(np.array(case["fit"], float)) if "fit" in case else metric


@pytest.mark.parametrize(
    "case",
    [case for case in CASES if case["metric"] in hf.metrics()],
    ids=lambda case: f"{case['metric']}: {case['why']}",
)
def test_case(case):
    a, b = _items(case)
    if "raises" in case:
        with pytest.raises({"ValueError": ValueError}[case["raises"]]):
            _metric(case).distance(a, b)
        return
    metric = _metric(case)
    for unit in {"distance", "similarity"} & case.keys():
        expected = pytest.approx(float(case[unit]), rel=1e-12, abs=0, nan_ok=True)
        options = {"metric": metric, "similarity": unit == "similarity"}
        assert getattr(hf, unit)(a, b, metric=metric) == expected
        assert hf.paired([a], [b], **options)[0] == expected
        assert hf.pairwise([a], [b], dtype=float, **options)[0, 0] == expected
        assert hf.nearest([a], [b], **options).scores[0, 0] == expected
