"""Two Dask workers of one thread each against one, on a job of about a minute."""

import time
from collections.abc import Iterator

import numpy as np
from distributed import Client

import howfar as hf
from benchmarks.harness import Result


def cases() -> Iterator[Result]:
    rows, seconds = np.random.default_rng(0).random((100_000, 200), np.float32), []
    for workers in (1, 2):
        with Client(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
        ) as client:
            hf.nearest(rows[:8000], metric="manhattan", engine=client)  # loads the kernels
            start = time.perf_counter()
            hf.nearest(rows, metric="manhattan", engine=client, progress=False)
            seconds.append(time.perf_counter() - start)
    yield Result(
        "`nearest` of 100,000 vectors on two Dask workers",
        "nearest manhattan",
        1.6,
        seconds[0] / seconds[1],
        "One worker",
        2,
        f"{seconds[0]:.1f} s, {seconds[1]:.1f} s",
    )
