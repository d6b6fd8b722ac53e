"""FASTA and FASTQ, `find`, and the metrics on series and mixed rows through the command."""

import gzip
from pathlib import Path

import numpy as np
import pytest

FASTA = ">one first read\nACGTAC\nGTTT\n>two\nACGAACGTTT\n>007\nGGGGGGGGGG\n"
FASTQ = "@one first read\nACGTACGTTT\n+\n@IIIIIIIII\n@two\nACGAACGTTT\n+\nIIIIIIIIII\n"
FASTQ += "@007\nGGGGGGGGGG\n+007\nIIIIIIIIII\n"
SAVED = {
    "as it is": str.encode,
    "on Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "in UTF-16": lambda text: text.encode("utf-16"),
    "with blank lines": lambda text: f"\n{text}\n\n".encode(),
    "without an end": lambda text: text.rstrip().encode(),
    "masked": lambda text: text.replace("ACGTAC", "acgtac").encode(),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize(("name", "text"), [("in.fa", FASTA), ("in.fastq.gz", FASTQ)])
def test_records_are_rows(howfar, name, text, save):
    Path(name).write_bytes(gzip.compress(save(text)) if name.endswith("gz") else save(text))
    expected = "id,one,two,007\none,0.0,1.0,8.0\ntwo,1.0,0.0,8.0\n007,8.0,8.0,0.0\n"
    assert howfar(f"matrix {name}") == expected


def test_every_field_passes_through(howfar):
    lines = howfar("dedupe in.csv --format fastq", FASTQ).splitlines()
    assert lines[0] == "id,description,sequence,quality,group,duplicate_of,score"
    assert lines[1].startswith("one,first read,ACGTACGTTT,@IIIIIIIII,")
    assert lines[2].endswith(",one,0.9")


@pytest.mark.parametrize(
    ("kind", "content", "message"),
    [
        ("fasta", "ACGT\n" + FASTA, "starts with >"),
        ("fastq", FASTA, "starts with @"),
        ("fastq", FASTQ[:-4], "differs"),
    ],
)
def test_a_broken_file(howfar, kind, content, message):
    assert message in howfar(f"matrix in.csv --format {kind}", content, status=1)


def test_an_alignment_with_a_named_matrix(howfar):
    Path("a.faa").write_text(">a\nHEAGAWGHEE\n")
    Path("b.faa").write_text("; a comment\n>b\nPAWHEAE\n")
    options = "-m smith_waterman --param matrix=BLOSUM62 --param gap_open=11"
    assert howfar(f"compare a.faa b.faa {options}").endswith("smith_waterman,-16.0,17.0\n")


def test_costs_as_json(howfar):
    line = """compare B0B BOB -m weighted_edit --param 'substitute={"0": {"O": 0.5}}'"""
    assert "weighted_edit,0.5," in howfar(line)


def test_find_keeps_to_each_record(howfar):
    Path("genome.fa").write_text(FASTA.replace(">two", ">empty\n>two"))
    Path("primers.fa").write_text(">p\ncgtacg\n>across\nTTTGGG\n")
    assert howfar("find primers.fa genome.fa --max-distance 1").splitlines() == [
        "pattern,text,start,stop,distance,found",
        "p,one,1,7,0,CGTACG",
        "p,two,1,7,1,CGAACG",
    ]
    assert "of 1 of 2 pattern" in howfar.messages
    assert "error: typo.fa: " in howfar("find typo.fa genome.fa", status=1)


def test_find_in_a_text_and_in_a_table(howfar):
    Path("book.txt").write_text("北京大学\n在北京的大学", "utf-8", newline="")
    Path("words.txt").write_text("北京大学\n", "utf-8")
    expected = ["北京大学,book.txt,0,4,0,北京大学", "北京大学,book.txt,6,11,1,北京的大学"]
    for patterns in ("北京大学", "words.txt"):
        assert howfar(f"find {patterns} book.txt --max-distance 1").splitlines()[1:] == expected
    found = howfar("find colour in.csv --on note --id id", "id,note\n7,\n8,a color\n")
    assert found.splitlines()[1:] == ["colour,8,2,7,1,color"]


def test_series_of_several_lengths(howfar):
    expected = "id,a,b\na,0.0,2.0\nb,2.0,0.0\n"
    assert howfar("matrix in.csv --id id -m dtw", "id,s,t,u,v\na,0,4,0,\nb,0,0,2,0\n") == expected
    lines = '{"id": "a", "s": [[0, 1], [4, 1]]}\n{"id": "b", "s": [[0, 1], [2, 1], [2, 1]]}\n'
    assert howfar("matrix in.csv --format jsonl --id id -m frechet", lines) == expected
    np.save("tracks.npy", [[[0, 0], [3, 4]], [[0, 0], [0, 0]]])
    assert howfar("matrix tracks.npy -m hausdorff").splitlines()[1] == "0,0.0,5.0"
    assert "dtw,0.1667," in howfar("tune tracks.npy -m dtw")
    assert "dtw,2.0," in howfar("compare 0,4,0 0,0,2,0 -m dtw")


def test_mixed_columns(howfar):
    table = (
        "id,income,city,born\na,30000,Leeds,2000-01-01\nb,35000,Leeds,\nc,50000,York,2000-01-05\n"
    )
    assert "\na,0.0,0.125,1.0\n" in howfar("matrix in.csv --id id -m gower", table)
    assert "\na,0.0,0.25,1.0\n" in howfar(
        "matrix in.csv --id id --on income --column-metric income=gower"
    )
