"""Values as MessagePack, with large arrays beside it. Nothing that is read is ever called.

A value that MessagePack lacks is a list: a tag, and then its parts. Reading knows only the tags of
`_BUILDERS`. Tags and parts are part of the file's format.
"""

import os
from collections.abc import Callable, Mapping, Set
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID

import msgpack
import numpy as np

from howfar.items.arrays import in_numpy, is_half, of_column
from howfar.items.bits import Bits
from howfar.items.frames import as_frame
from howfar.items.missing import is_missing
from howfar.items.pivot import LabelledRows
from howfar.items.sparse import is_sparse
from howfar.items.vectors import Vectors
from howfar.storage import classes
from howfar.storage.container import Extent, Reader, Writer

_LARGEST_INLINE = 2**16  # bytes
_AS_THEY_ARE: dict[Any, Any] = {
    str: str.__str__,
    bytes: bytes,
    float: float,
    list: list,
    Mapping: dict,
}
_BY_TEXT: dict[Any, Callable[[str], Any]] = {
    int: lambda text: int(text, 16),
    complex: complex,
    Decimal: Decimal,
    Fraction: Fraction,
    UUID: UUID,
    datetime: datetime.fromisoformat,
    date: date.fromisoformat,
    time: time.fromisoformat,
}


class _Tag(NamedTuple):
    name: str


def _tagged(name: str, *parts: Any) -> list[Any]:
    return [msgpack.ExtType(0, name.encode()), *parts]


class Encoder:
    """It writes an array that several values share only once."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._written: dict[tuple[int, int], tuple[Extent, np.ndarray]] = {}

    def write(self, value: Any, internals: bool = False) -> Extent:
        """With `internals`, the library's named tuples keep their classes."""

        def plain(value: Any) -> Any:
            if internals and (name := classes.name_of_tuple(value)):
                return _tagged("internal", name, *value)
            return self._array(value) if isinstance(value, np.ndarray) else _plain(value)

        packed = msgpack.packb(
            value, default=plain, strict_types=True, unicode_errors="surrogatepass"
        )
        return self._writer.add(np.frombuffer(packed, np.uint8))

    def _array(self, array: np.ndarray) -> list[Any]:
        is_extension_type = array.dtype.isbuiltin == 2 and not is_half(array.dtype)
        if np.ma.isMaskedArray(array) or is_extension_type:
            array = in_numpy(array)
        if array.dtype.kind in "OTV" and not is_half(array.dtype):
            return _tagged("objects", list(array.shape), array.ravel().tolist())
        name = array.dtype.name if is_half(array.dtype) else array.dtype.str
        content = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        if len(content) <= _LARGEST_INLINE:
            return _tagged("array", name, list(array.shape), content.tobytes())
        place = content.ctypes.data, len(content)
        if place not in self._written:  # it is kept, so that no other array takes its place
            self._written[place] = self._writer.add(content), content
        return _tagged("array", name, list(array.shape), list(self._written[place][0]))


def _plain(value: Any) -> Any:
    """One step closer to what MessagePack has."""
    if type(value) is tuple:
        return _tagged("tuple", *value)
    if isinstance(value, Set):
        return _tagged("set", *value)
    if isinstance(value, np.generic) and not isinstance(value, str | bytes):
        return _tagged("scalar", np.asarray(value))
    if is_missing(value):
        return None
    if getattr(value, "nanosecond", 0) or getattr(value, "nanoseconds", 0):
        raise TypeError(f"{value!r} cannot be saved. Round it to microseconds")
    if isinstance(value, Enum) and isinstance(value, str | int):
        return value.value
    for kind, plain in _AS_THEY_ARE.items():
        if isinstance(value, kind):
            return plain(value)
    for kind in _BY_TEXT:
        if isinstance(value, kind):
            return _tagged(kind.__name__, hex(value) if kind is int else str(value))
    if isinstance(value, timedelta):
        return _tagged("timedelta", value.days, value.seconds, value.microseconds)
    if isinstance(value, os.PathLike):
        return _tagged("path", os.path.abspath(value))
    return _of_a_collection(value)


def _of_a_collection(value: Any) -> Any:
    if isinstance(value, Bits):
        return _tagged("bits", value.packed)
    if isinstance(value, Vectors):
        return _tagged("vectors", *value)
    if isinstance(value, LabelledRows):
        return _tagged("labelled", *value)
    if isinstance(value, tuple):
        return _tagged("tuple", *value)
    if is_sparse(value):
        return _tagged("csr", value.data, value.indices, value.indptr, value.shape)
    if (frame := as_frame(value)) is not None:
        columns = {column.name: of_column(column) for column in frame.iter_columns()}
        return _tagged("frame", columns, str(frame.implementation))
    if (numbers := in_numpy(value)) is not value:
        return numbers if isinstance(numbers, list) else _tagged("same", numbers)
    return _tagged("object", *classes.described(value))


def _dtype(name: str) -> np.dtype:
    if name == "bfloat16":
        from ml_dtypes import bfloat16

        return np.dtype(bfloat16)
    return np.dtype(name)


def _csr(values: np.ndarray, indices: np.ndarray, starts: np.ndarray, shape: Any) -> Any:
    from scipy.sparse import csr_array

    return csr_array((values, indices, starts), shape=shape)


def _frame(columns: dict[Any, Any], library: Any) -> Any:
    import narwhals

    return narwhals.from_dict(columns, backend=library).to_native()


_BUILDERS: dict[str, Callable[..., Any]] = {
    **{kind.__name__: build for kind, build in _BY_TEXT.items()},
    "tuple": lambda *members: members,
    "set": lambda *members: frozenset(members),
    "scalar": lambda array: array[()],
    "same": lambda value: value,
    "objects": lambda shape, cells: np.fromiter(cells, object, len(cells)).reshape(shape),
    "timedelta": timedelta,
    "path": Path,
    "bits": Bits,
    "vectors": Vectors,
    "labelled": LabelledRows,
    "csr": _csr,
    "frame": _frame,
    "object": classes.restored,
    "internal": classes.named_tuple,
}


def read(reader: Reader, extent: Extent) -> Any:
    def array(name: str, shape: list[int], content: bytes | list[Any]) -> np.ndarray:
        if isinstance(content, bytes):
            return np.frombuffer(content, np.uint8).copy().view(_dtype(name)).reshape(shape)
        return reader.read(Extent(*content)).view(_dtype(name)).reshape(shape)

    builders = _BUILDERS | {"array": array}

    def built(parts: list[Any]) -> Any:
        return builders[parts[0].name](*parts[1:]) if parts and type(parts[0]) is _Tag else parts

    return msgpack.unpackb(
        reader.read(extent).data,
        ext_hook=lambda code, name: _Tag(name.decode()),
        list_hook=built,
        strict_map_key=False,
        unicode_errors="surrogatepass",
    )
