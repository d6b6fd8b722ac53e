"""The results as Markdown, and their place in docs/performance.md."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import geometric_mean

from benchmarks.harness import Figure, Result

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
SPEED = "Suite", "Work", "Fastest peers", "Target", "One thread", "All cores", "Under target"
FIGURES = "Suite", "Measure", "Figure"


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |\n"


def _head(columns: Sequence[str]) -> str:
    return _line(columns) + "|---" * len(columns) + "|\n"


def _times(ratio: float) -> str:
    decimals = 0 if ratio >= 9.95 else 1 if ratio >= 2 else 2
    return f"{ratio:.{decimals}f}×"


def _mean_and_worst(results: list[Result]) -> str:
    ratios = [result.ratio for result in results]
    if len(ratios) < 2:
        return "".join(map(_times, ratios))
    return f"{_times(geometric_mean(ratios))} ({_times(min(ratios))})"


def _speed_line(suite: str, results: list[Result]) -> str:
    peers = sorted({result.peer.partition(":")[0] for result in results}, key=str.lower)
    targets = sorted({result.target for result in results})
    misses = sum(result.ratio < result.target for result in results)
    cells = [
        suite,
        results[0].row,
        ", ".join(peers),
        ", ".join(f"{round(target, 2):g}×" for target in targets),
        _mean_and_worst([result for result in results if result.threads == 1]),
        _mean_and_worst([result for result in results if result.threads > 1]),
        f"**{misses} of {len(results)}**" if misses else f"0 of {len(results)}",
    ]
    return _line(cells)


def lines(suite: str, measured: Sequence[Result | Figure]) -> dict[Sequence[str], list[str]]:
    """For each table."""
    rows: dict[str, list[Result]] = {}
    figures = []
    for each in measured:
        if isinstance(each, Result):
            rows.setdefault(each.row, []).append(each)
        else:
            figures.append(_line([suite, each.label, each.value]))
    return {SPEED: [_speed_line(suite, results) for results in rows.values()], FIGURES: figures}


def summary(suite: str, measured: Sequence[Result | Figure]) -> str:
    tables = lines(suite, measured).items()
    return "\n".join(_head(columns) + "".join(own) for columns, own in tables if own)


def recorded(
    page: str, suites: Sequence[str], suite: str, measured: Sequence[Result | Figure]
) -> str:
    """The page with this suite's lines replaced. The tables keep the order of `suites`."""

    def suite_of(line: str) -> str:
        return line.split("|")[1].strip()

    for columns, own in lines(suite, measured).items():
        before, rest = page.split(_head(columns))
        table = re.match(r"(\|.*\n)*", rest)[0]
        others = [line for line in table.splitlines(keepends=True) if suite_of(line) != suite]
        merged = sorted(others + own, key=lambda line: suites.index(suite_of(line)))
        page = before + _head(columns) + "".join(merged) + rest.removeprefix(table)
    return page
