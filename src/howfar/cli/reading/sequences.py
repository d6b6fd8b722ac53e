"""FASTA and FASTQ."""

import io
import re
from pathlib import Path

import polars as pl
from Bio.SeqIO.FastaIO import SimpleFastaParser
from Bio.SeqIO.QualityIO import FastqGeneralIterator

from howfar.cli.reading.table import Table

_COMMENT = re.compile(r"^;.*", re.MULTILINE)


def read_sequences(path: Path, text: str, kind: str) -> Table:
    """A row for each record: `id`, `description`, `sequence`, and in FASTQ `quality`."""
    text = io.StringIO(text, newline=None).read()
    text = (_COMMENT.sub("", text) if kind == "fasta" else text).lstrip()
    mark = ">" if kind == "fasta" else "@"
    if text and not text.startswith(mark):
        raise ValueError(
            f"a {kind.upper()} record starts with {mark}, but the file starts with {text!r:.30}"
        )
    parser = SimpleFastaParser if kind == "fasta" else FastqGeneralIterator
    columns = ["title", "sequence"] if kind == "fasta" else ["title", "sequence", "quality"]
    records = list(parser(io.StringIO(text)))
    table = pl.DataFrame(records, dict.fromkeys(columns, pl.String), orient="row")
    title = pl.col("title").str.extract_groups(r"^\s*(?<id>\S+)\s*(?<description>.+)?")
    return Table(path, table.with_columns(title).unnest("title"), is_sequences=True)
