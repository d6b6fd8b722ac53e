"""Prints, for each case, the fastest peer's time divided by howfar's, beside its target."""

import argparse
import os
import re
from importlib import import_module

from benchmarks import harness

SUITES = (
    "vectors",
    "strings",
    "sets",
    "information",
    "images",
    "searches",
    "changing",
    "one_query",
    "stored",
    "joins",
    "few_edits",
    "documents",
    "specialists",
    "linking",
    "clustering",
    "grids",
    "finding",
    "compat",
    "switching",
    "odd_vectors",
    "odd_strings",
    "command",
    "growth",
    "cluster",
    "gpu",
    "scale",
    "process",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}")
    parser.add_argument("--only", default="", help="a regular expression that labels must match")
    parser.add_argument("--threads", type=int, nargs="+", default=sorted({1, os.cpu_count()}))
    options = parser.parse_args()

    results = []
    for suite in options.suites or SUITES:
        for case in import_module(f"benchmarks.{suite}").cases():
            if not re.search(options.only, case.label):
                continue
            if isinstance(case, harness.Result):
                measured = [case]
            elif isinstance(case, harness.Elsewhere):
                measured = map(case.run, options.threads)
            else:
                measured = (harness.run(case, n) for n in case.threads or options.threads)
            for result in measured:
                print(result, flush=True)
                results.append(result)
    print(f"\n{harness.summary(results)}")


if __name__ == "__main__":
    main()
