"""The command, from file to file, against a script that does the same with pandas and a peer."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import texts
from benchmarks.harness import Case, Work

JOINED = """
left, right = a.iloc[i].add_prefix("left_"), b.iloc[j].add_prefix("right_")
table = pd.concat([left.reset_index(drop=True), right.reset_index(drop=True)], axis=1)
table.assign(score=scores).to_csv("out.csv", index=False)
"""
# For each job: its files, the command's arguments and the script.
JOBS = {
    "matrix": (
        "points",
        "matrix a.csv --metric manhattan",
        """
from scipy.spatial.distance import pdist, squareform
pd.DataFrame(squareform(pdist(a, "cityblock"))).to_csv("out.csv")
""",
    ),
    "nearest": (
        "points",
        "nearest a.csv b.csv",
        """
import faiss
scores, j = faiss.knn(a.to_numpy("f4"), b.to_numpy("f4"), 5)
found = {"left": a.index.repeat(5), "right": j.ravel(), "score": scores.ravel() ** 0.5}
pd.DataFrame(found).to_csv("out.csv", index=False)
""",
    ),
    "cluster": (
        "points",
        "cluster a.csv",
        """
from sklearn.cluster import HDBSCAN
a.assign(cluster=HDBSCAN(copy=True, n_jobs=threads).fit_predict(a)).to_csv("out.csv", index=False)
""",
    ),
    "match by edits": (
        "titles",
        "match a.csv b.csv --on title --metric levenshtein --min-similarity 0.8 --all-pairs",
        """
from rapidfuzz import distance, process
matcher = process.Matcher(b.title.tolist(), distance.Levenshtein.normalized_similarity)
starts, j, scores = matcher.within(a.title.tolist(), score_cutoff=0.8, workers=threads)
i = a.index.repeat(np.diff(starts))
"""
        + JOINED,
    ),
    "match by TF-IDF": (
        "titles",
        "match a.csv b.csv --on title",
        """
from sklearn.feature_extraction.text import TfidfVectorizer
from sparse_dot_topn import sp_matmul_topn
grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
items = grams.fit_transform(b.title).T.tocsr()
best = sp_matmul_topn(grams.transform(a.title), items, 1, 0.3, n_threads=threads).tocoo()
i, j, scores = best.row, best.col, best.data
"""
        + JOINED,
    ),
}
READ = """
import sys, numpy as np, pandas as pd
threads, a = int(sys.argv[1]), pd.read_csv("a.csv", keep_default_na=False)
"""
READ_BOTH = READ + 'b = pd.read_csv("b.csv", keep_default_na=False)\n'


def _process(folder: Path, *arguments: str) -> Work:
    """The number of threads is the last argument."""

    def work(threads: int) -> None:
        limits = dict.fromkeys(("OMP_NUM_THREADS", "POLARS_MAX_THREADS"), str(threads))
        line = [sys.executable, *arguments, str(threads)]
        subprocess.run(line, cwd=folder, env=os.environ | limits, check=True, capture_output=True)

    return work


def _table(kind: str, count: int) -> pd.DataFrame:
    if kind == "points":
        return pd.DataFrame(np.random.default_rng(0).random((count, 24)).round(5)).add_prefix("x")
    return pd.read_csv(texts.DATA / "dblp-scholar" / "Scholar.csv.gz", nrows=count)


def cases() -> Iterator[Case]:
    for job, (kind, line, script) in JOBS.items():
        if kind == "titles" and not texts.DATA.exists():
            continue
        for rows, items in ((10, 10), (1200, 1200) if job == "matrix" else (5000, 55_000)):
            with tempfile.TemporaryDirectory() as name:
                folder, table = Path(name), _table(kind, rows + items)
                table[:rows].to_csv(folder / "a.csv", index=False)
                table[rows:].to_csv(folder / "b.csv", index=False)
                ours = _process(folder, "-m", "howfar", *line.split(), "-o", "out.csv", "--workers")
                theirs = _process(folder, "-c", (READ_BOTH if "b.csv" in line else READ) + script)
                label = f"howfar {job} {rows}x{items}"
                row = f"From file to file, {'ten' if rows == 10 else 'thousands of'} rows"
                yield Case(row, label, 1, ours, {"A script with pandas": theirs}, None)
