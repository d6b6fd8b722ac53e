"""The normalized compression distance."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from howfar.items.blobs import as_blobs
from howfar.measures.base import Metric
from howfar.runtime.locks import cached_property
from howfar.search.comparison import Comparison
from howfar.shapes.compression.comparison import Compressor, SizeComparison
from howfar.shapes.compression.compressors import LZ77, ByFunction, Stock


class NCD(Metric, name="ncd"):
    """d = (C(ab) − min(C(a), C(b))) / max(C(a), C(b)), for compressed sizes C; s = 1 − d

    It compares strings as UTF-8, bytes, and the files that `Path`s name. Equal items give 0. The
    default `compressor`, "lz77", is right at any size; "zlib", "gzip", "bz2", "lzma", "zstd" or a
    function raises beyond its reach, and can give a little over 1. The longer item goes first,
    unless `symmetric=False` joins them as given.

    >>> import howfar as hf
    >>> text = "to be or not to be, that is the question"
    >>> hf.NCD().distance(text, text + "?") < hf.NCD().distance(text, "something else entirely")
    True
    """

    compares = "files"

    compressor: str | Callable[[bytes], bytes | int] = "lz77"
    symmetric: bool = True

    def __post_init__(self) -> None:
        names = ["lz77", *Stock.REACHES]
        if not callable(self.compressor):
            self._set(compressor=str(self.compressor).lower())
            if self.compressor not in names:
                raise ValueError(
                    f"compressor must be {', '.join(names)} or a function, not {self.compressor!r}"
                )
        if not isinstance(self.symmetric, bool):
            raise TypeError(f"symmetric must be True or False, not {self.symmetric!r}")

    @cached_property
    def _compressor(self) -> Compressor:
        if callable(self.compressor):
            return ByFunction(self.compressor)
        return LZ77() if self.compressor == "lz77" else Stock(self.compressor)

    def _compare(self, given: list[Any], similarity: bool) -> Comparison:
        sides = list(map(as_blobs, given))
        formula = partial(_ncd, similarity)
        return SizeComparison(sides, self._compressor, formula, not self.symmetric)


def _ncd(similarity: bool, a: np.ndarray, b: np.ndarray, joint: np.ndarray) -> np.ndarray:
    whole = np.maximum(a, b)
    whole[whole == 0] = 1
    part = np.where(joint < 0, 0, joint - np.minimum(a, b))
    return (whole - part if similarity else part) / whole
