"""Scores as RapidFuzz writes them into an array: cut off, multiplied and rounded."""

from collections.abc import Buffer
from typing import Any

import numpy as np

from howfar.compat.rapidfuzz.scorers import Scorer
from howfar.compat.rapidfuzz.scoring import of_all


def result_type(dtype: Any, how: Scorer) -> np.dtype:
    kind = np.dtype((np.uint32 if how.is_whole else np.float32) if dtype is None else dtype)
    if not (kind.isnative and (kind.kind in "iu" or kind.char in "fd")):
        raise TypeError(f"unsupported dtype {kind}: scores are integers, float32 or float64")
    return kind


def finished(scores: Any, how: Scorer, cutoff: Any, multiplier: Any, kind: np.dtype) -> np.ndarray:
    if how.metric is not None and np.isnan(scores.sum()):
        if how.is_whole:
            raise ValueError("a count of edits has no value for None. Leave those items out")
        scores[np.isnan(scores)] = how.worst
    if how.metric is not None and cutoff is not None:
        failed = scores < cutoff if how.sign < 0 else scores > cutoff
        np.copyto(scores, cutoff + 1 if how.is_whole else how.worst, where=failed)
    if how.is_whole:
        scores, multiplier = scores.astype(np.uint64), np.uint64(int(multiplier))
    if multiplier != 1:
        scores *= multiplier
    if kind.kind in "iu" and not how.is_whole:
        for score in scores[~np.isfinite(scores)][:1]:
            raise (OverflowError if np.isinf(score) else ValueError)(f"{kind} cannot hold {score}")
        scores = np.trunc(scores + np.copysign(0.5, scores)).astype(np.int64)
    return scores.astype(kind, copy=False).view(kind)


def matrix(
    sides: tuple[list[Any], list[Any]],
    how: Scorer,
    cutoff: Any,
    multiplier: Any,
    dtype: Any,
    workers: int,
    out: Any,
) -> np.ndarray:
    target = None if out is None else _checked(out, dtype, (len(sides[0]), len(sides[1])))
    kind = result_type(dtype if target is None else target.dtype, how)
    scores = finished(of_all(*sides, how, cutoff, workers), how, cutoff, multiplier, kind)
    if target is None:
        return scores
    target[:] = scores
    return out if isinstance(out, np.ndarray) else target


def _checked(out: Any, dtype: Any, shape: tuple[int, int]) -> np.ndarray:
    if not isinstance(out, Buffer):
        raise TypeError(f"out must have the buffer protocol, which a {type(out).__name__} lacks")
    target = np.asarray(out if isinstance(out, np.ndarray) else memoryview(out))
    if not (target.ndim == 2 and target.flags.writeable and target.flags.c_contiguous):
        raise ValueError("out must be 2-dimensional, writable and C-contiguous")
    if target.shape != shape:
        raise ValueError(f"out has shape {target.shape}, but the result has {shape}")
    if dtype is not None and np.dtype(dtype) != target.dtype:
        raise ValueError(f"dtype {np.dtype(dtype)} does not match the dtype of out, {target.dtype}")
    return target
