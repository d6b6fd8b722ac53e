"""The `howfar` command."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import howfar as hf

CLEAN = "name,x,y\na,0,0\nb,1.5,2\nc,3000,4000\n"
NEAREST = """left_name,right_name,score,score_is
a,b,2.5,distance
b,a,2.5,distance
c,b,4997.5,distance
"""


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace("1.5", "1,5").replace("3000", "3.000"),
        "Points, as measured\n\n" + CLEAN.replace("b,", "\n,,\nb,"),
        "Points,,\n" + CLEAN.replace("\n", ",\n"),
        CLEAN.replace("x,y", " X , y ").replace("3000", '"3,000"').replace("2\n", " ２ \n"),
        CLEAN + "Total,3001.5,4002\n",
    ],
)
def test_a_table_as_people_save_it(howfar, content):
    assert howfar("nearest in.csv --id name -k 1", content) == NEAREST


def test_two_files_are_aligned_by_column_name(howfar):
    Path("other.csv").write_text("Y,name,x\n2,far,99\n2,near,1.5\n")
    found = howfar("nearest in.csv other.csv --id name --max-distance 0", CLEAN)
    assert found == "left_name,right_name,score,score_is\nb,near,0.0,distance\n"


def test_matrix(howfar):
    assert (
        howfar("matrix in.csv -m minkowski --param p=1", "0,0\n3,4\n")
        == "index,0,1\n0,0.0,7.0\n1,7.0,0.0\n"
    )
    assert (
        howfar("matrix in.csv --on y", ",x,y\n007,0,0\n1e3,3,4\n")
        == "id,007,1e3\n007,0.0,4.0\n1e3,4.0,0.0\n"
    )


def test_npy_in_and_out(howfar):
    np.save("in.npy", np.array([[0, 0], [3, 4]], np.uint8))
    howfar("matrix in.npy -o out.npy")
    howfar("nearest in.npy in.npy -k 1 --similarity -o out.tsv")
    assert np.load("out.npy").tolist() == [[0, 5], [5, 0]]
    assert Path("out.tsv").read_text() == "left_index\tright_index\tscore\tscore_is\n" + "".join(
        f"{n}\t{n}\t1.0\tsimilarity\n" for n in (0, 1)
    )


def test_metrics_lists_the_registry(howfar):
    assert [line.split(",")[0] for line in howfar("metrics").splitlines()[1:]] == hf.metrics()


@pytest.mark.parametrize(
    ("options", "content", "message"),
    [
        ("", CLEAN, "column 'name' has 'a' in row 1"),
        ("--id nme", CLEAN, "Did you mean 'name'?"),
        ("--id name -m cosin", CLEAN, "Did you mean 'cosine'?"),
        ("--id name --param p", CLEAN, "NAME=VALUE"),
        ("--id name -o in.csv", CLEAN, "is an input"),
        ("--id name -o out.doc", CLEAN, "must end in"),
        ("--id name", CLEAN.replace("b,", "a,"), "must all differ"),
        ("", "x,y\n1,2\n3,4\n5,6,7\n", "line 4 has 3 cells"),
        ("", "x,*\n1,2\n", "cannot be named '*'"),
        ("", "x;y\n1,234;5\n", "--decimal"),
        ("", "0,1\n5,6\n", "--header or --no-header"),
        ("", "1,?\n5,6\n", "--header or --no-header"),
        ("", "é,y\n1,2\n".encode("cp1252"), "--encoding"),
    ],
)
def test_a_mistake_gets_one_line(howfar, options, content, message):
    (line,) = howfar(f"matrix in.csv {options}", content, status=1).splitlines()
    assert message in line


def test_a_missing_or_damaged_file_is_named(howfar):
    assert re.search(
        "nowhere.csv: .*(No such file|not find|not found)", howfar("matrix nowhere.csv", status=1)
    )
    Path("cut.npy").write_bytes(b"\x93NUMPY")
    assert "cut.npy: this is not a whole" in howfar("matrix cut.npy", status=1)


def test_labels_do_nothing_to_a_terminal(howfar, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    shown = howfar("nearest in.csv --id name", "name,x\n[red]a,1\n\x1b[2Jb,2\n")
    assert "[red]a" in shown
    assert "\\x1b[2Jb" in shown


def test_a_closed_pipe_is_quiet(tmp_path):
    np.save(tmp_path / "in.npy", np.random.default_rng(0).random((300, 2)))
    command = [sys.executable, "-m", "howfar", "matrix", tmp_path / "in.npy"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(10)
        process.stdout.close()
        assert process.stderr.read() == b""
