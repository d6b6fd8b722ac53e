"""`dedupe` on a folder."""

import random
from pathlib import Path

import polars as pl
import pytest


def folder_of(contents):
    Path("docs").mkdir()
    for name, content in contents.items():
        Path("docs", name).write_bytes(content if isinstance(content, bytes) else content.encode())


def prose(seed, letters="abcdefgh", space=" "):
    chance = random.Random(seed)
    return space.join("".join(chance.choices(letters, k=4)) for _ in range(80))


@pytest.mark.parametrize("how", [{}, {"letters": "天地玄黄宇宙洪荒日月盈昃", "space": ""}], ids=str)
def test_edited_copies_are_grouped(howfar, how):
    text = prose(0, **how)
    edited = text[:100] + " some new words " + text[110:]
    folder_of({"a": text, "b": prose(1, **how), "c": edited, "d": text.encode("utf-16"), "e": ""})
    found = pl.read_csv(howfar("dedupe docs").encode())
    assert found["duplicate_of"].to_list() == [None, None, "a", "a", None]
    assert found["score"][3] == 1 > found["score"][2]
    assert "runs of three words" in howfar.messages


def test_only_repeats_are_dropped_at_1(howfar):
    folder_of({"a": "x = a - b", "b": "x = a * b", "c": "x = a - b\r\n", "d": "x = a / b"})
    assert howfar("dedupe docs --drop --min-similarity 1").split() == ["file", "a", "b", "d"]


@pytest.mark.parametrize("other", [bytes(range(256)), prose(2, "ACGT", "") * 9])
def test_other_files_are_compared_by_ncd(howfar, other):
    genome = prose(0, "ACGT", "")
    folder_of({"a": genome, "b": other, "c": genome[3:]})
    assert pl.read_csv(howfar("dedupe docs").encode())["duplicate_of"].to_list() == [
        None,
        None,
        "a",
    ]
    assert "ncd" in howfar.messages
