"""Options that several commands share, in groups that a command takes as one argument."""

import atexit
import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from typer import Option

Format = Literal["csv", "lines", "jsonl", "parquet", "xlsx", "npy", "fasta", "fastq"]
Similarity = Annotated[bool, Option("--similarity", help="Give similarities, not distances.")]
Plot = Annotated[Path | None, Option(help="Draw a picture into this .png, .svg or .pdf file.")]
Long = Annotated[
    str | None,
    Option(metavar="ITEM,FEATURE[,VALUE]", help="Read clicks, or ratings, from these columns."),
]
By = Annotated[list[str] | None, Option(metavar="A,B", help="Columns that must be equal.")]
Workers = Annotated[int | None, Option(min=1, help="Threads to use. Default: all cores.")]
Output = Annotated[
    Path | None,
    Option(
        "-o", "--output", help="A file, whose extension picks the format. Default: standard output."
    ),
]


ONE_COLUMN = "\0"
"""A separator that no text has."""
_SEPARATORS_BY_NAME = {"tab": "\t", "\\t": "\t", "none": ONE_COLUMN}


class Source(NamedTuple):
    """How to read one file. None leaves it to the file."""

    encoding: str | None = None
    separator: str | None = None
    skip_rows: int | None = None
    header: bool | None = None
    format: Format | None = None
    sheet: str | None = None
    ragged: bool = False
    wanted: frozenset[str] = frozenset()
    """The columns that options name, folded to lower case."""


@dataclass(frozen=True)
class Reading:
    on: Annotated[
        list[str] | None,
        Option(
            metavar="A,B", help="The columns to compare. Write title=name where two files differ."
        ),
    ] = None
    label: Annotated[
        str | None, Option("--id", metavar="COLUMN", help="A column that labels the rows.")
    ] = None
    na: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="A cell that counts as missing. Repeat for more."),
    ] = None
    na_words: Annotated[
        bool, Option(help="Whether NA, N/A, NULL, None and the like count as missing in text.")
    ] = True
    header: Annotated[
        bool | None, Option(help="Whether the first row names the columns, where that is unclear.")
    ] = None
    skip_rows: Annotated[
        list[int] | None,
        Option(
            min=0, metavar="N", help="Lines above the table. One for all files, or one for each."
        ),
    ] = None
    separator: Annotated[
        list[str] | None,
        Option(
            metavar="MARK", help="A character, tab, or none. One for all files, or one for each."
        ),
    ] = None
    ragged: Annotated[
        bool, Option("--ragged", help="Keep cells beyond the header in columns of their own.")
    ] = False
    decimal: Annotated[
        Literal["point", "comma"] | None, Option(help="The decimal mark, where that is unclear.")
    ] = None
    encoding: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="One for all files, or one for each. Default: UTF-8."),
    ] = None
    format: Annotated[
        Format | None, Option(help="The input's format, where its name does not say.")
    ] = None
    sheet: Annotated[str | None, Option(help="Which sheet of a workbook.")] = None

    def source(self, place: int, count: int, wanted: frozenset[str] = frozenset()) -> Source:
        """For the input at this place among so many."""

        def own(option: str, values: list[Any] | None) -> Any:
            if values and len(values) not in (1, count):
                raise ValueError(f"{option} has {len(values)} values for {count} file(s)")
            return values[place % len(values)] if values else None

        encodings = [name.strip() for each in self.encoding or () for name in each.split(",")]
        mark = own("--separator", self.separator)
        separator = None if mark is None else _SEPARATORS_BY_NAME.get(mark.lower(), mark)
        if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
            raise ValueError(f"--separator takes one character, tab or none, not {mark!r}")
        return Source(
            own("--encoding", encodings),
            separator,
            own("--skip-rows", self.skip_rows),
            self.header,
            self.format,
            self.sheet,
            self.ragged,
            wanted,
        )


@dataclass(frozen=True)
class Measuring:
    metric: Annotated[
        str | None,
        Option(
            "-m",
            "--metric",
            help="A name from `howfar metrics`. Default: one that suits the input.",
        ),
    ] = None
    param: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="A parameter of the metric, such as p=3."),
    ] = None
    tokens: Annotated[
        str | None,
        Option(
            metavar="KIND",
            help="How text is cut: chars, graphemes, words, wordgrams, ngrams:3, "
            "soundex, metaphone or nysiis.",
        ),
    ] = None
    clean: Annotated[
        bool | None,
        Option(help="Ignore letter case, punctuation and spacing. Default: only for tfidf_cosine."),
    ] = None
    fold: Annotated[
        bool, Option("--fold", help="Ignore letter case, accents and variant letters.")
    ] = False
    column_metric: Annotated[
        list[str] | None,
        Option(metavar="COLUMN=METRIC", help="Compare column by column, and this one so."),
    ] = None
    column_weight: Annotated[
        list[str] | None, Option(metavar="COLUMN=N", help="Its weight in the mean. Default: 1.")
    ] = None
    column_min: Annotated[
        list[str] | None,
        Option(metavar="COLUMN=S", help="The least similarity where both rows have this column."),
    ] = None

    @property
    def is_by_column(self) -> bool:
        return bool(self.column_metric or self.column_weight or self.column_min)


@dataclass(frozen=True)
class Learning:
    min_probability: Annotated[
        float | None, Option(help="Leave out less likely pairs. Default: 0.5.")
    ] = None
    explain: Annotated[
        bool, Option("--explain", help="Add each column's share of the evidence.")
    ] = False
    review: Annotated[
        Path | None, Option(help="Write the most doubtful pairs here, with a blank `same` column.")
    ] = None
    decisions: Annotated[
        list[Path] | None, Option(help="A review with yes or no in `same`. Repeat for more.")
    ] = None

    @property
    def cut(self) -> float:
        return 0.5 if self.min_probability is None else self.min_probability


@dataclass(frozen=True)
class Threshold:
    min_similarity: Annotated[float | None, Option(help="Leave out less similar pairs.")] = None
    max_distance: Annotated[float | None, Option(help="Leave out farther pairs.")] = None

    def __post_init__(self) -> None:
        if self.min_similarity is not None and self.max_distance is not None:
            raise ValueError("give --min-similarity or --max-distance, not both")

    def __bool__(self) -> bool:
        return self.min_similarity is not None or self.max_distance is not None

    @property
    def by_similarity(self) -> bool:
        return self.max_distance is None

    def __str__(self) -> str:
        if self.max_distance is not None:
            return f"distance up to {self.max_distance:g}"
        return f"similarity from {self.min_similarity:g}" if self else "no threshold"


@dataclass(frozen=True)
class Clustering:
    k: Annotated[
        int | None, Option("-k", min=1, help="So many clusters, by k-medoids. Default: HDBSCAN.")
    ] = None
    seed: Annotated[int | None, Option(min=0, help="For -k's random starts. Default: 0.")] = None
    min_cluster_size: Annotated[
        int | None, Option(min=2, help="HDBSCAN's smallest cluster. Default: 5.")
    ] = None
    min_samples: Annotated[
        int | None,
        Option(min=1, help="Higher leaves more rows in no cluster. Default: --min-cluster-size."),
    ] = None
    workers: Workers = None

    def __post_init__(self) -> None:
        if self.k and (self.min_cluster_size or self.min_samples):
            raise ValueError("-k goes with neither --min-cluster-size nor --min-samples")
        if self.seed is not None and not self.k:
            raise ValueError("--seed needs -k. HDBSCAN leaves nothing to chance")


@dataclass(frozen=True)
class Running:
    workers: Workers = None
    engine: Annotated[Literal["cpu", "cuda"], Option(help="Where to compute.")] = "cpu"
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Compute on this Dask cluster.")
    ] = None

    def options(self) -> dict[str, Any]:
        """For the library's operations."""
        if self.scheduler is None:
            return {"workers": self.workers, "engine": self.engine}
        if self.engine != "cpu":
            raise ValueError("give --engine cuda or --scheduler, not both")
        try:
            from distributed import Client
        except ImportError:
            raise ImportError(
                '--scheduler needs the `dask` extra: pip install ".[dask]" in a clone'
            ) from None
        client: Any = Client(self.scheduler, timeout=10)
        atexit.register(client.close)
        return {"workers": self.workers, "engine": client}


@dataclass(frozen=True)
class Services:
    corpus: Annotated[Path | None, Option(help="A file from `howfar corpus`.")] = None
    wikipedia: Annotated[str | None, Option(metavar="LANG", help="Ask Wikipedia, such as en.")] = (
        None
    )
    mediawiki: Annotated[
        str | None, Option(metavar="URL", help="Ask the wiki with this api.php.")
    ] = None
    opensearch: Annotated[
        str | None,
        Option("--opensearch", "--elasticsearch", metavar="URL", help="Ask this server's --index."),
    ] = None
    index: Annotated[str | None, Option(help="The server's index.")] = None
    field: Annotated[str, Option(help="The index's text field.")] = "body"
    contact: Annotated[
        str | None, Option(help="Your e-mail address, for the wiki's operators.")
    ] = None
    total: Annotated[
        int | None, Option(min=1, help="The number of documents, if not the source's.")
    ] = None


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the fields of each argument that is a dataclass, as options of their own."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: each.annotation for name, each in own.items() if is_dataclass(each.annotation)
    }
    shown = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for name, each in own.items()
        for parameter in (
            inspect.signature(groups[name]).parameters.values() if name in groups else [each]
        )
    ]

    @wraps(command)
    def regrouped(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field.name: given.pop(field.name) for field in fields(group)})
        command(**given)

    regrouped.__signature__ = inspect.Signature(shown)  # type: ignore[attr-defined]
    regrouped.__annotations__ = {parameter.name: parameter.annotation for parameter in shown}
    return regrouped
