"""The commands and their options. Each imports its work only when it runs, to keep --help quick."""

import gc
import signal
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from howfar import __version__
from howfar.cli.options import (
    By,
    Clustering,
    Learning,
    Long,
    Measuring,
    Output,
    Plot,
    Reading,
    Running,
    Services,
    Similarity,
    Threshold,
    Workers,
    with_groups,
)
from howfar.cli.terminal import say

app = typer.Typer(
    help="How alike are these? Deduplicate, match and explore tables and files.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Input = Annotated[
    Path, Argument(help="A table, a file of lines, a folder, or - for standard input.")
]
OneToOne = Annotated[
    bool, Option("--one-to-one", help="Use each right row once, for the best total.")
]


_THRESHOLD_OF_MATCH = Threshold(min_similarity=0.3)
_THRESHOLD_OF_DEDUPE = Threshold(min_similarity=0.7)
_IN_THE_COMMANDS_WORDS = {
    "pseudo_inverse=True": "--pseudo-inverse (in other commands, --param pseudo_inverse=true)",
    "total=": "--total",
    "Corpus(documents, path)": "`howfar corpus`",
    "howfar.metrics()": "`howfar metrics`",
    "min_similarity must": "--min-similarity must",
    "min_probability must": "--min-probability must",
    "give one_to_one or all_pairs": "give --one-to-one or --all-pairs",
    "max_distance must": "--max-distance must",
    "min_cluster_size is": "--min-cluster-size is",
    "min_samples is": "--min-samples is",
    "groups does not run": "dedupe does not run",
    'engine="cuda"': "--engine cuda",
    'engine="cpu"': "--engine cpu",
}


def _show_version(asked: bool) -> None:
    if asked:
        print(f"howfar {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command(context_settings={"ignore_unknown_options": True})  # a vector may start with a minus
@with_groups
def compare(
    a: str,
    b: str,
    measuring: Measuring,
    kind: Annotated[
        Literal["text", "vectors", "files"] | None,
        Option("--as", help="What A and B are, where that is unclear."),
    ] = None,
    encoding: Annotated[
        str | None, Option(help="The encoding of files that are compared as text. Default: UTF-8.")
    ] = None,
    output: Output = None,
) -> None:
    """Score two strings, vectors or files, by every metric that fits.

    Example: howfar compare kitten sitting
    """
    from howfar.cli.commands import compare

    compare.run([a, b], measuring, kind, encoding, output)


@app.command()
@with_groups
def matrix(
    file: Input,
    reading: Reading,
    measuring: Measuring,
    running: Running,
    long: Long = None,
    similarity: Similarity = False,
    plot: Plot = None,
    output: Output = None,
) -> None:
    """Score every row or file against every other. -o x.nwk writes a tree.

    Example: howfar matrix languages/ --plot languages.png -o languages.nwk
    """
    from howfar.cli.commands import matrix

    matrix.run(file, reading, measuring, long, similarity, plot, running, output)


@app.command()
@with_groups
def nearest(
    queries: Input,
    items: Annotated[
        Path | None, Argument(help="Where to look. Default: the other queries.")
    ] = None,
    *,
    k: Annotated[int, Option("-k", min=1, help="How many neighbours.")] = 5,
    reading: Reading,
    measuring: Measuring,
    running: Running,
    threshold: Threshold,
    by: By = None,
    long: Long = None,
    similarity: Similarity = False,
    output: Output = None,
) -> None:
    """Find each query's nearest items.

    Example: howfar nearest ratings.csv --long movieId,userId,rating -k 5
    """
    from howfar.cli.commands import nearest
    from howfar.cli.job import Job

    job = Job.read([queries, items], reading, measuring, output, running, by=by, long=long)
    nearest.run(job, k, threshold, similarity)


@app.command()
@with_groups
def match(
    left: Input,
    right: Input,
    reading: Reading,
    measuring: Measuring,
    running: Running,
    threshold: Threshold,
    learning: Learning,
    by: By = None,
    one_to_one: OneToOne = False,
    all_pairs: Annotated[
        bool, Option("--all-pairs", help="Give every pair that meets the threshold.")
    ] = False,
    keep_unmatched: Annotated[
        bool, Option("--keep-unmatched", help="Also write the left rows without a match.")
    ] = False,
    output: Output = None,
) -> None:
    """Join each left row to its best right row.

    Without a metric or a threshold, it learns from the tables what makes a match.

    Example: howfar match shop.csv catalogue.xlsx --on title=name --one-to-one -o matched.csv
    """
    from howfar.cli import inputs, learned
    from howfar.cli.commands import match
    from howfar.cli.job import Job
    from howfar.linking.links import partners_for

    partners = partners_for(one_to_one, all_pairs)
    learned.check_options(measuring, learning, output, left, right)
    sides = inputs.read_sides([left, right], reading, output, by)
    if learned.suits(sides, measuring, threshold, running):
        match.by_learning(sides, reading, learning, running, partners, keep_unmatched, output)
        return
    learned.refuse_options(learning)
    job = Job.of(sides, reading, measuring, output, running)
    match.by_metric(job, threshold or _THRESHOLD_OF_MATCH, partners, keep_unmatched)


@app.command()
@with_groups
def dedupe(
    file: Input,
    reading: Reading,
    measuring: Measuring,
    running: Running,
    threshold: Threshold,
    learning: Learning,
    by: By = None,
    chain: Annotated[
        bool,
        Option("--chain", help="Let a row join a group through any member, not just the first."),
    ] = False,
    drop: Annotated[
        bool, Option("--drop", help="Write only the rows that match no earlier kept row.")
    ] = False,
    merge: Annotated[
        bool, Option("--merge", help="Write one row for each group, with its commonest values.")
    ] = False,
    previous: Annotated[
        Path | None, Option(help="An earlier output, whose rows keep their group numbers.")
    ] = None,
    output: Output = None,
) -> None:
    """Group the rows that are the same thing.

    Without a metric or a threshold, it learns from the table what makes a duplicate.

    Example: howfar dedupe museums.csv --on name,city -o grouped.csv
    """
    from howfar.cli import inputs, learned
    from howfar.cli.commands import dedupe
    from howfar.cli.job import Job

    if drop and chain:
        raise ValueError("--chain with --drop would drop rows that match no kept row")
    if drop and not threshold:
        raise ValueError(
            "--drop needs --min-similarity or --max-distance. --merge keeps every row's values"
        )
    if merge and (drop or learning.explain):
        raise ValueError("--merge goes with neither --drop nor --explain")
    learned.check_options(measuring, learning, output, file, previous)
    sides = inputs.read_sides([file], reading, output, by)
    if not chain and learned.suits(sides, measuring, threshold, running):
        dedupe.by_learning(sides[0], reading, learning, running, previous, merge, output)
        return
    learned.refuse_options(learning, previous)
    job = Job.of(sides, reading, measuring, output, running, duplicates=True)
    dedupe.by_metric(job, threshold or _THRESHOLD_OF_DEDUPE, chain, drop, merge)


@app.command()
@with_groups
def cluster(
    file: Input,
    clustering: Clustering,
    reading: Reading,
    measuring: Measuring,
    long: Long = None,
    plot: Plot = None,
    output: Output = None,
) -> None:
    """Find clusters of alike rows or files, and name them.

    Example: howfar cluster languages/ -k 8 --plot families.png -o families.csv
    """
    from howfar.cli import writing
    from howfar.cli.commands import cluster
    from howfar.cli.job import Job

    writing.check_picture(plot, [file])
    job = Job.read([file], reading, measuring, output, Running(), long=long)
    cluster.run(job, clustering, plot)


@app.command()
@with_groups
def find(
    patterns: Annotated[str, Argument(help="A pattern, or a file with one in each row or record.")],
    text: Annotated[Path, Argument(help="A text, FASTA or FASTQ, a table, a folder, or -.")],
    *,
    max_distance: Annotated[int, Option(min=0, help="The most edits.")] = 2,
    literal: Annotated[
        bool, Option("--literal", help="PATTERNS is a pattern, even if it looks like a file.")
    ] = False,
    reading: Reading,
    workers: Workers = None,
    output: Output = None,
) -> None:
    """Find every approximate occurrence of patterns in long texts.

    Example: howfar find primers.fasta genome.fasta --max-distance 2 -o hits.csv
    """
    from howfar.cli.commands import find

    find.run(patterns, text, max_distance, literal, reading, workers, output)


@app.command()
@with_groups
def tune(
    left: Input,
    right: Annotated[Path | None, Argument(help="With this, tune match. Without, dedupe.")] = None,
    *,
    reading: Reading,
    measuring: Measuring,
    running: Running,
    by: By = None,
    truth: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="True pairs, as two columns of --id values. Or a column that is equal for them.",
        ),
    ] = None,
    one_to_one: OneToOne = False,
    plot: Plot = None,
    output: Output = None,
) -> None:
    """Try metrics and thresholds.

    Example: howfar tune shop.csv catalogue.csv --on name --id id --truth pairs.csv
    """
    from howfar.cli.commands import tune

    tune.run([left, right], reading, measuring, by, truth, one_to_one, plot, running, output)


@app.command()
@with_groups
def outliers(
    file: Input,
    reading: Reading,
    pseudo_inverse: Annotated[
        bool, Option("--pseudo-inverse", help="Allow columns that depend on each other.")
    ] = False,
    top: Annotated[
        int | None, Option(min=1, help="Write only so many rows, the farthest first.")
    ] = None,
    plot: Plot = None,
    output: Output = None,
) -> None:
    """Add each row's Mahalanobis distance to the mean.

    Example: howfar outliers fruit.csv --id name --top 3 --plot outliers.png
    """
    from howfar.cli.commands import outliers

    outliers.run(file, reading, pseudo_inverse, top, plot, output)


@app.command()
@with_groups
def related(term: str, candidates: list[str], services: Services, output: Output = None) -> None:
    """Rank terms by how often they occur with the first one.

    Example: howfar related "big apple" "New York" London Paris --wikipedia en
    """
    from howfar.cli.commands import terms

    terms.related(term, candidates, services, output)


@app.command()
@with_groups
def corpus(
    documents: Input,
    output: Annotated[Path, Option("-o", "--output", help="The corpus file.")],
    reading: Reading,
    add: Annotated[
        bool, Option("--add", help="Add to the corpus, where otherwise it is replaced.")
    ] = False,
) -> None:
    """Index lines, rows or files for `related`.

    Example: howfar corpus articles/ -o articles.db
    """
    from howfar.cli.commands import terms

    terms.corpus(documents, reading, add, output)


@app.command()
def metrics(output: Output = None) -> None:
    """List the metrics.

    Example: howfar metrics -o metrics.xlsx
    """
    from howfar.cli.commands import compare

    compare.list_metrics(output)


def _unwind(number: int, frame: object) -> None:
    """By default the signal would end the process at once, and leave a draft file behind."""
    sys.exit(128 + number)


def main() -> None:
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), _unwind)
    gc.set_threshold(100_000)  # compiling and reading rows make many objects that all stay alive
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="howfar", standalone_mode=False) or 0)
    except KeyboardInterrupt, typer.Abort:
        sys.exit(128 + signal.SIGINT)
    except Exception as error:
        message = _explained(error)
        if message is None:
            raise
        say(f"error: {message}")
        sys.exit(getattr(error, "exit_code", 1))


def _explained(error: Exception) -> str | None:
    """None for a fault of our own, whose traceback is worth having."""
    if hasattr(error, "format_message"):  # the parser's
        return error.format_message()
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if not isinstance(error, ValueError | TypeError | MemoryError | OSError | ImportError):
        return None
    if not (message := str(error)):
        return "there is not enough memory" if type(error) is MemoryError else repr(error)
    for spelling, option in _IN_THE_COMMANDS_WORDS.items():
        message = message.replace(spelling, option)
    return message
