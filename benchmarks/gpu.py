"""`engine="cuda"` against `torch.cdist`, with the vectors and the results on the device."""

import sys
from collections.abc import Iterator
from importlib.util import find_spec
from math import inf

import howfar as hf
from benchmarks.harness import Case


def _cases(p: float, dimensions: int) -> Iterator[Case]:
    import torch

    a, b = torch.rand((2, 16_384, dimensions), device="cuda")
    metric = hf.Minkowski(p)

    def waited(work):
        return lambda threads: (work(), torch.cuda.synchronize())[0]

    def agree(ours, theirs) -> bool:
        return torch.allclose(ours.float(), theirs, rtol=1e-3)

    yield Case(
        f"GPU pairwise, p = {p}",
        f"pairwise p={p} {dimensions}",
        1 if p == 2 else 30,
        waited(lambda: hf.pairwise(a, b, metric, engine="cuda")),
        {"torch": waited(lambda: torch.cdist(a, b, p))},
        agree,
    )
    yield Case(
        f"GPU nearest, p = {p}",
        f"nearest p={p} {dimensions}",
        2 if p == 2 else 30,
        waited(lambda: hf.nearest(a, b, metric, k=10, engine="cuda").scores),
        {"torch": waited(lambda: torch.cdist(a, b, p).topk(10, largest=False).values)},
        agree,
    )


def cases() -> Iterator[Case]:
    if not (find_spec("torch") and find_spec("cupy")):
        print("gpu: skipped; run `make gpu` on a machine with one", file=sys.stderr)
        return
    for p in (1, 2, inf):
        for dimensions in (128, 768):
            yield from _cases(p, dimensions)
