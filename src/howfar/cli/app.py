"""The commands and their options. Each imports its work only when it runs, to keep --help quick."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from howfar import __version__

app = typer.Typer(
    help="How alike are these? Exact distances and nearest neighbours of the rows of files.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Metric = Annotated[str, typer.Option("-m", "--metric", help="A name from `howfar metrics`.")]
Param = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=VALUE", help="A parameter of the metric, such as p=3."),
]
On = Annotated[
    str | None, typer.Option(metavar="A,B", help="The columns to compare. Default: all.")
]
Id = Annotated[
    str | None, typer.Option("--id", metavar="COLUMN", help="A column that labels the rows.")
]
Similarity = Annotated[bool, typer.Option("--similarity", help="Give similarities, not distances.")]
Header = Annotated[
    bool | None,
    typer.Option(help="Whether the first row names the columns, where that is unclear."),
]
Decimal = Annotated[
    Literal["point", "comma"] | None, typer.Option(help="The decimal mark, where that is unclear.")
]
Encoding = Annotated[str, typer.Option(help="The encoding of text files.")]
Workers = Annotated[int | None, typer.Option(min=1, help="Threads to use. Default: all cores.")]
Output = Annotated[
    Path | None,
    typer.Option(
        "-o",
        "--output",
        help="A .csv or .tsv file, or .npy for a matrix. Default: standard output.",
    ),
]


def _show_version(asked: bool) -> None:
    if asked:
        print(f"howfar {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
def metrics() -> None:
    """List the metrics."""
    from howfar.cli import jobs

    jobs.metrics()


@app.command()
def matrix(
    file: Annotated[Path, typer.Argument(help="A CSV or .npy file with one vector a row.")],
    metric: Metric = "euclidean",
    param: Param = None,
    similarity: Similarity = False,
    on: On = None,
    label: Id = None,
    header: Header = None,
    decimal: Decimal = None,
    encoding: Encoding = "utf-8",
    workers: Workers = None,
    output: Output = None,
) -> None:
    """Score every row against every other.

    Example: howfar matrix fruit.csv --id name -m minkowski --param p=3
    """
    from howfar.cli import jobs, reading

    how = reading.Reading(on, label, header, decimal, encoding)
    jobs.matrix(
        file, how, jobs.metric(metric, param), output, similarity=similarity, workers=workers
    )


@app.command()
def nearest(
    queries: Annotated[Path, typer.Argument(help="A CSV or .npy file with one vector a row.")],
    items: Annotated[
        Path | None, typer.Argument(help="Where to look. Default: the other queries.")
    ] = None,
    k: Annotated[int, typer.Option("-k", min=1, help="How many neighbours.")] = 5,
    metric: Metric = "euclidean",
    param: Param = None,
    similarity: Similarity = False,
    max_distance: Annotated[float | None, typer.Option(help="Leave out farther items.")] = None,
    min_similarity: Annotated[
        float | None, typer.Option(help="Leave out less similar items.")
    ] = None,
    on: On = None,
    label: Id = None,
    header: Header = None,
    decimal: Decimal = None,
    encoding: Encoding = "utf-8",
    workers: Workers = None,
    output: Output = None,
) -> None:
    """Find each query's nearest items.

    Example: howfar nearest test.npy train.npy -k 5 -m manhattan -o neighbours.csv
    """
    from howfar.cli import jobs, reading

    jobs.nearest(
        [queries] if items is None else [queries, items],
        reading.Reading(on, label, header, decimal, encoding),
        jobs.metric(metric, param),
        output,
        k=k,
        similarity=similarity,
        max_distance=max_distance,
        min_similarity=min_similarity,
        workers=workers,
    )


def main() -> None:
    try:
        app(prog_name="howfar")
    except (ValueError, TypeError, MemoryError, OSError) as error:
        from howfar.cli.terminal import say

        named = isinstance(error, OSError) and error.filename
        say(f"error: {error.filename}: {error.strerror}" if named else f"error: {error}")  # type: ignore[union-attr]
        sys.exit(1)
