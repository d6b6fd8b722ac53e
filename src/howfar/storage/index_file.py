"""An index in a file. `docs/architecture.md` describes the format.

Each segment has its *contents*, which every later release reads. Its packed items and its filters
follow from those. They are used only by the code that wrote them, and are otherwise made again.
"""

import unicodedata
from collections.abc import Callable
from functools import cache, partial
from importlib import metadata, resources
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

import howfar
from howfar.engines.prepared import PreparedItems
from howfar.engines.segments import Contents, Segment, Segments
from howfar.measures.base import Metric, Prepared
from howfar.search.filters import KeptFilters
from howfar.simd.cpu import cpu
from howfar.storage import values
from howfar.storage.container import Extent, Reader, writing

FORMAT = 1
_PACKAGES_THAT_PACK = "items", "measures", "search", "shapes", "simd"
_LIBRARIES_OF_TEXT = "icu4py", "jellyfish", "opencc", "regex"


def save(path: Path, metric: Metric, segments: Segments, settings: tuple[Any, ...]) -> None:
    with writing(path) as writer:
        writer.manifest |= {
            "format": FORMAT,
            "size": sum(segment.size for segment in segments),
            "packed_by": _packing_code(metric),
            "filtered_on": _processor(),
            "settings": values.Encoder(writer).write([metric, *settings]),
            "segments": [_written(values.Encoder(writer), segment) for segment in segments],
        }


def _written(encoder: values.Encoder, segment: Segment) -> dict[str, Extent]:
    """Removed items leave nothing in the file."""
    segment = segment.compacted()
    segment.build_filter()
    batch, keys, numbers = segment.contents()
    # Numbers without a gap would take as much room as a short vector.
    is_run = numbers[-1] - numbers[0] < len(numbers)
    packed, filters = _split(segment.items.prepared)
    return {
        "numbers": encoder.write([int(numbers[0]), len(numbers)] if is_run else numbers),
        "contents": encoder.write([batch, keys]),
        "packed": encoder.write([packed, segment.items.keys], internals=True),
        "filters": encoder.write(filters, internals=True),
        "sample": encoder.write(segment.sample),
    }


def _split(prepared: Prepared) -> tuple[Any, Any]:
    """The packed items and the filters. A record has a dict of each."""
    if not isinstance(prepared.packed, dict):
        return prepared.packed, prepared.filters.so_far()
    columns = {name: _split(column) for name, column in prepared.packed.items()}
    packed = {name: parts[0] for name, parts in columns.items()}
    return packed, {name: parts[1] for name, parts in columns.items()}


def _prepared(packed: Any, filters: Any) -> Prepared:
    """The reverse of `_split`."""
    if not isinstance(packed, dict):
        return Prepared(packed, KeptFilters(filters))
    columns = {name: _prepared(own, filters.get(name, {})) for name, own in packed.items()}
    return Prepared(columns, KeptFilters())


class IndexFile:
    def __init__(self, path: Path) -> None:
        self._reader = Reader(path)
        self._manifest = manifest = self._reader.manifest
        if manifest["format"] != FORMAT:
            raise ValueError(
                f"{path} has index format {manifest['format']}, and this howfar reads {FORMAT}. "
                "Upgrade howfar"
            )
        self.size: int = manifest["size"]

    def load(self) -> tuple[Metric, Segments, list[Any]]:
        """What `save` was given. This reads the file once, to check it."""
        metric, *settings = self._read(self._manifest["settings"])
        segments = Segments(self._segment(metric, parts) for parts in self._manifest["segments"])
        return metric, segments, settings

    def _read(self, extent: list[Any]) -> Any:
        return values.read(self._reader, Extent(*extent))

    def _segment(self, metric: Metric, parts: dict[str, Any]) -> Segment:
        numbers = self._read(parts["numbers"])
        if isinstance(numbers, list):
            first, count = numbers
            numbers = first + np.arange(count)
        given: Callable[[], Any] = partial(self._read, parts["contents"])
        if self._manifest["packed_by"] != _packing_code(metric):
            batch, keys = given()
            return Segment.of(Contents(batch, keys, numbers), metric)
        packed, keys = self._read(parts["packed"])
        fits = self._manifest["filtered_on"] == _processor()
        prepared = _prepared(packed, self._read(parts["filters"]) if fits else {})
        items = PreparedItems(metric, given if prepared.is_packed else cache(given), prepared, keys)
        return Segment(items, self._read(parts["sample"]), numbers, None, len(numbers))


def _processor() -> str:
    """What the layout of a filter depends on."""
    _, _, register_bytes, register_count, byte_dot = cpu()
    return f"{register_count} x {register_bytes} {byte_dot} {cpu().has('avx2')}"


def _packing_code(metric: Metric) -> str:
    return _own_code() + ("" if metric.compares == "vectors" else _text_libraries())


@cache
def _own_code() -> str:
    """A digest, since code changes within a version. A frozen program has only its version."""
    hashed = xxhash.xxh3_64(howfar.__version__.encode())
    folders = [resources.files("howfar") / name for name in _PACKAGES_THAT_PACK]
    for folder in folders:  # which grows as subfolders are found
        if not folder.is_dir():
            continue
        for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
            if entry.name.endswith(".py"):
                hashed.update(entry.read_bytes())
            elif entry.is_dir():
                folders.append(entry)
    return hashed.hexdigest()


@cache
def _text_libraries() -> str:
    found = (each for name in _LIBRARIES_OF_TEXT for each in metadata.distributions(name=name))
    return " ".join(["", unicodedata.unidata_version, *(each.version for each in found)])
