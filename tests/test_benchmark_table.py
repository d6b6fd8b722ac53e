"""The tables that the benchmark writes into docs/performance.md."""

from benchmarks import table
from benchmarks.__main__ import SUITES
from benchmarks.harness import Figure, Result


def result(ratio, threads, peer="SciPy"):
    return Result("Adding", "a label", 2, ratio, peer, threads, "")


def test_a_suite_replaces_its_own_lines_only():
    page = table.PAGE.read_text("utf-8")
    suites = ["new", *SUITES]
    measured = [result(1, 1), result(16, 1, "FAISS: flat"), result(3, 2), Figure("Size", "5 MB")]
    earlier = table.recorded(page, suites, "new", [result(9, 1)])
    lines = table.recorded(earlier, suites, "new", measured).splitlines()
    own = [line for line in lines if line.startswith("| new |")]
    assert own == [
        "| new | Adding | FAISS, SciPy | 2× | 4.0× (1.00×) | 3.0× | **1 of 3** |",
        "| new | Size | 5 MB |",
    ]
    assert [line for line in lines if line not in own] == page.splitlines()
