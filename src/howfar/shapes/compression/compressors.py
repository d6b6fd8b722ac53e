"""The compressors behind NCD: the project's own, the stock ones, and users' functions."""

import threading
from collections.abc import Callable
from functools import partial
from importlib import import_module
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from howfar.items.blobs import Blobs
from howfar.items.packed import starts_of
from howfar.runtime.threads import check_for_stop
from howfar.shapes.compression import lz77
from howfar.shapes.compression.comparison import Compressor

_CURE = "Use the default compressor, which has no limit"


def _bit_lengths(numbers: np.ndarray) -> np.ndarray:
    return np.frexp(numbers)[1].astype(np.int64)


class LZ77(Compressor):
    cost = 100, 1.0

    def _layout(self, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each item's grain, and its numbers of marks and of slots."""
        grains = _bit_lengths(lengths // lz77.MOST_PLACES)
        places = -(-lengths >> grains)  # rounded up
        slots = np.minimum(2 << _bit_lengths(places + 32), 2 * lz77.MOST_PLACES)
        return grains, places + 1, slots

    def footprints(self, lengths: np.ndarray) -> np.ndarray:
        _, marks, slots = self._layout(lengths)
        return lengths + 8 * marks + 4 * slots

    def load(self, items: Blobs, block: range, sizes: np.ndarray) -> lz77.Parsed:
        lengths = items.lengths[block.start : block.stop]
        grains, marks, slots = self._layout(lengths)
        content = b"".join([*map(items.read, block), bytes(lz77.PADDING)])
        parsed = lz77.Parsed(
            data=np.frombuffer(content, np.uint8),
            starts=starts_of(lengths),
            grains=grains,
            marks=np.empty(marks.sum(), np.int64),
            mark_starts=starts_of(marks),
            tables=np.empty(slots.sum(), np.uint32),
            table_starts=starts_of(slots),
            grams=np.empty(len(block), np.int64),
            sizes=np.empty(len(block), np.int64),
        )
        lz77.parse_alone(parsed, np.empty(256, np.int32), lz77.logarithms(), check_for_stop)
        sizes[:] = parsed.sizes
        return parsed

    def joint_sizes(
        self, left: Any, right: Any, rows: np.ndarray, columns: np.ndarray, as_given: bool
    ) -> np.ndarray:
        out = np.empty(len(rows))
        lz77.joint_sizes(
            left, right, as_given, lz77.logarithms(), check_for_stop, rows, columns, out
        )
        return out


class _Block(NamedTuple):
    contents: list[bytes]
    sizes: np.ndarray
    locks: list[threading.Lock]


class ByFunction(Compressor):
    """A function from bytes to the compressed bytes, or to their number."""

    cost = 10_000, 30.0
    _SURELY_IN_REACH = 4096

    def __init__(self, compress: Callable[[bytes], Any]) -> None:
        self._compress, self._reach = compress, self._SURELY_IN_REACH

    def require_reach(self, first: int, second: int) -> None:
        """Noise that is written twice shrinks only if the first copy is still in sight."""
        if (longer := max(first, second)) > self._reach:
            noise = np.random.default_rng(0).bytes(longer)
            if self._size(noise + noise) > 1.75 * self._size(noise):
                raise ValueError(
                    f"the compressor does not notice a repeat {longer:,} bytes back, so inputs "
                    f"that long are beyond its limit. {_CURE}"
                )
            self._reach = longer

    def load(self, items: Blobs, block: range, sizes: np.ndarray) -> _Block:
        return _Block(list(map(items.read, block)), sizes, [threading.Lock() for _ in block])

    def joint_sizes(
        self, left: Any, right: Any, rows: np.ndarray, columns: np.ndarray, as_given: bool
    ) -> np.ndarray:
        for block, listed in ((left, rows), (right, columns)):
            for n in np.unique(listed[np.isnan(block.sizes[listed])]):
                with block.locks[n]:
                    if np.isnan(block.sizes[n]):
                        block.sizes[n] = self._size(block.contents[n])
        pairs = zip(rows.tolist(), columns.tolist(), strict=True)
        return np.array(
            [self._joint(left.contents[i], right.contents[j], as_given) for i, j in pairs], float
        )

    def _joint(self, a: bytes, b: bytes, as_given: bool) -> float:
        if a == b:
            return -1
        a_first = as_given or (len(a), a) > (len(b), b)
        return self._size(a + b if a_first else b + a)

    def _size(self, content: bytes) -> float:
        check_for_stop()
        result = self._compress(content)
        if isinstance(result, bytes | bytearray | memoryview):
            return len(result)
        if not (isinstance(result, Real) and 0 <= float(result) < np.inf):
            raise TypeError(f"a compressor must return bytes or their number, not {result!r:.40}")
        return float(result)


class Stock(ByFunction):
    """A named compressor at its library's default level."""

    REACHES = {  # noqa: RUF012
        "zlib": 32_506,
        "gzip": 32_506,
        "bz2": 899_981,
        "lzma": 2**23,
        "zstd": 2**27,
    }

    def __init__(self, name: str) -> None:
        super().__init__(_zstd() if name == "zstd" else partial(_in_steps, name))
        self._name = name

    def require_reach(self, first: int, second: int) -> None:
        together = self._name == "bz2"  # it sorts blocks, where the others slide a window
        size = first + second if together else max(first, second)
        reach = self.REACHES[self._name]
        if size > reach:
            inputs = "two inputs that total" if together else "an input of"
            raise ValueError(
                f"{self._name} cannot see across {inputs} {size:,} bytes: its limit is {reach:,}. "
                f"{_CURE}"
            )


_STEP = 2**18


def _in_steps(name: str, content: bytes) -> Any:
    """lzma takes seconds for its largest inputs, and Ctrl-C has to get in."""
    library = import_module(name)
    if name != "lzma":
        return library.compress(content)
    stream, size = library.LZMACompressor(), 0
    for at in range(0, len(content), _STEP):
        size += len(stream.compress(content[at : at + _STEP]))
        check_for_stop()
    return size + len(stream.flush())


def _zstd() -> Callable[[bytes], bytes]:
    import zstandard

    far = zstandard.ZstdCompressionParameters.from_level(3, window_log=27, enable_ldm=True)
    own = threading.local()

    def compress(content: bytes) -> bytes:
        if len(content) > _STEP:  # level 3 alone soon loses sight of the first input
            return zstandard.ZstdCompressor(compression_params=far).compress(content)
        if not hasattr(own, "compressor"):
            own.compressor = zstandard.ZstdCompressor()
        return own.compressor.compress(content)

    return compress
