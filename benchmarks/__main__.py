"""Prints, for each case, the fastest peer's time divided by howfar's, beside its target."""

import argparse
import os
import re
from collections.abc import Iterator
from importlib import import_module

from benchmarks import harness, table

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
    "graphs",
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
    "dask_workers",
    "gpu",
    "scale",
    "process",
)


def measure(suite: str, only: str, threads: list[int]) -> Iterator[harness.Result | harness.Figure]:
    for case in import_module(f"benchmarks.{suite}").cases():
        if not re.search(only, case.label):
            continue
        if isinstance(case, harness.Case):
            yield from (harness.run(case, n) for n in case.threads or threads)
        elif isinstance(case, harness.Elsewhere):
            yield from map(case.run, threads)
        else:
            yield case


def main() -> None:
    usual_threads = sorted({1, os.cpu_count()})
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}")
    parser.add_argument("--only", default="", help="a regular expression that labels must match")
    parser.add_argument("--threads", type=int, nargs="+", default=usual_threads)
    parser.add_argument("--record", action="store_true", help="update docs/performance.md")
    options = parser.parse_args()
    if options.record and (options.only or options.threads != usual_threads):
        parser.error("--record takes whole suites. Leave out --only and --threads")

    for suite in options.suites or SUITES:
        measured = []
        for each in measure(suite, options.only, options.threads):
            print(each, flush=True)
            measured.append(each)
        print(f"\n{table.summary(suite, measured)}")
        if options.record and measured:
            page = table.recorded(table.PAGE.read_text("utf-8"), SUITES, suite, measured)
            table.PAGE.write_text(page, "utf-8")


if __name__ == "__main__":
    main()
