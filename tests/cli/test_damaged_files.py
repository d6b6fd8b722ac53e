"""A damaged file of any format, through any command, gives a result or a plain error."""

import gzip
import random
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from tests.items.test_odd_inputs import ROUNDS
from tests.specimens import damaged

TABLE = pl.DataFrame(
    {
        "id": ["a", "b", "c", "d", "e"],
        "name": ["Café Olé", "Cafe Ole", '"Rex", Ltd', "東京", None],
        "size": [1.5, 2, 3, None, 5],
    }
)
WRITERS = {
    "csv": TABLE.write_csv,
    "csv.gz": lambda path: path.write_bytes(gzip.compress(TABLE.write_csv().encode())),
    "parquet": TABLE.write_parquet,
    "jsonl": TABLE.write_ndjson,
    "json": TABLE.write_json,
    "xlsx": TABLE.write_excel,
    "npy": lambda path: np.save(path, np.arange(15.0).reshape(5, 3)),
    "fasta": lambda path: path.write_text(">a one\nACGT\nAC\n>b\nACGG\n>c\nTTGA\n"),
    "fastq": lambda path: path.write_text("@a\nACGT\n+\nIIII\n@b\nACG\n+\nII#\n@c\nTT\n+\nII\n"),
}
COMMANDS = [
    "dedupe {0} --merge -o out.xlsx",
    "match {0} {0} -o out.parquet",
    "nearest {0} -k 1",
    "cluster {0} -k 2",
    "find ACG {0}",
    "dedupe whole.csv --decisions {0}",
    "dedupe whole.csv --previous {0}",
]


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.slow
def test_nothing_worse_than_a_plain_error(howfar, suffix):
    TABLE.write_csv("whole.csv")
    WRITERS[suffix](Path(f"in.{suffix}"))
    content, chance, refused = Path(f"in.{suffix}").read_bytes(), random.Random(suffix), 0
    for n in range(rounds := ROUNDS // 25):
        (path := Path(f"{n}.{suffix}")).write_bytes(damaged(content, chance))
        howfar(chance.choice(COMMANDS).format(path), status=None)  # a traceback would raise
        refused += "error: " in howfar.messages
    assert 0 < refused <= rounds
