"""Hit counts from a local corpus, and the formula on them."""

import os
import pickle
import random
import shutil
import sqlite3
from contextlib import closing
from math import inf, nan
from pathlib import Path

import pytest
from numpy.testing import assert_allclose, assert_equal

import howfar as hf
from tests.oracle import information

DOCUMENTS = [
    "The Big Apple is New York.",
    "A big, red APPLE; ein großer Apfel",
    "I write C++ and C#, a+b in #python",
    "Plain C is not near OR and NOT",
    "我住在北京市。京都很美",
    "東京、都は東京タワーが有名",
    "मुझे हिन्दी पसंद है",
    "हि न दी",
    "ＣＡＦÉ co\u00adoperate",
]
COUNTS = {
    "big apple": 1, "Apple": 2, "apple big": 0, "app": 0, "GROSSER": 1, "c++": 1, "C": 1, "c#": 1,
    "python": 1, "b": 1, "北京": 1, "京都": 1, "東京": 1, "タワー": 1, "市京": 0,
    "हिन्दी": 1, "दी": 1,
    "cafe\u0301": 1, "cooperate": 1, 'apple" OR "plain': 0, "near OR": 1, "app*": 0, "NOT": 1,
    "body:apple": 0, '"': 0, "": 0, "apple\0": 2, "\ud800": 0,
}  # fmt: skip


def counts(corpus):
    return {term: corpus.count(term) for term in COUNTS}


def test_terms_are_whole_phrases_in_any_case_and_never_syntax():
    corpus = hf.Corpus([*DOCUMENTS, None])
    assert counts(corpus) == COUNTS
    assert list(map(len, corpus.postings(list(COUNTS))[0])) == list(COUNTS.values())
    assert (len(corpus), corpus.count("apple", "new york"), corpus.count("apple", "!")) == (9, 1, 0)


def test_a_file_is_built_reopened_and_added_to(tmp_path):
    path = tmp_path / ("odd #% name.db" if os.name == "nt" else "odd ?#% name.db")
    hf.Corpus(iter(DOCUMENTS[:4]), path)
    hf.Corpus.open(path).add(DOCUMENTS[4:])
    assert counts(pickle.loads(pickle.dumps(hf.Corpus.open(path)))) == COUNTS
    assert list(tmp_path.iterdir()) == [path]


def test_a_file_of_format_1_opens(tmp_path):
    path = shutil.copy(Path(__file__).with_name("corpus-format-1.db"), tmp_path)
    assert counts(hf.Corpus.open(path)) == COUNTS


def interrupted():
    yield from DOCUMENTS
    raise KeyboardInterrupt


def test_an_interrupted_build_or_addition_leaves_the_earlier_corpus_whole(tmp_path):
    path = tmp_path / "corpus.db"
    for corpus in (hf.Corpus(DOCUMENTS, path), hf.Corpus(DOCUMENTS)):
        with pytest.raises(KeyboardInterrupt):
            hf.Corpus(interrupted(), path)
        with pytest.raises(KeyboardInterrupt):
            corpus.add(interrupted())
        assert (counts(corpus), len(corpus)) == (COUNTS, 9)
    assert list(tmp_path.iterdir()) == [path]


def test_other_files_are_neither_opened_nor_replaced(tmp_path):
    notes, path = tmp_path / "notes.txt", tmp_path / "corpus.db"
    notes.write_text("precious")
    with pytest.raises(FileExistsError, match="not a corpus"):
        hf.Corpus(DOCUMENTS, notes)
    with pytest.raises(ValueError, match="not a corpus"):
        hf.Corpus.open(notes)
    with pytest.raises(FileNotFoundError):
        hf.Corpus.open(path)
    assert notes.read_text() == "precious"

    hf.Corpus(DOCUMENTS, path)
    whole = path.read_bytes()
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(ValueError, match="format 2"):
        hf.Corpus.open(path)
    path.write_bytes(whole[:5000])
    with pytest.raises(OSError, match="malformed"):
        hf.Corpus.open(path)


def test_a_damaged_file_is_refused_or_counts_as_before(tmp_path):
    path, chance, refused = tmp_path / "corpus.db", random.Random(0), 0
    words = [f"w{n}" for n in range(60)]
    documents = [" ".join(chance.choices(words, k=20)) for _ in range(2000)]
    hf.Corpus(documents[:1500], path).add(documents[1500:])
    whole, expected = path.read_bytes(), hf.pairwise(words, metric=hf.NGD(hf.Corpus.open(path)))
    for turn in range(90):
        at, noise = chance.randrange(100, len(whole)), chance.randbytes(turn % 9 + 1)
        path.write_bytes(whole[:at] + noise + whole[at + len(noise) :] * (turn % 5 > 0))
        try:
            assert_equal(hf.pairwise(words, metric=hf.NGD(hf.Corpus.open(path))), expected)
        except OSError:
            refused += 1
    assert refused > 45


def test_damage_after_opening_never_reaches_compiled_code(tmp_path):
    corpus = hf.Corpus(DOCUMENTS, tmp_path / "corpus.db")
    with closing(sqlite3.connect(corpus.path)) as database, database:
        database.execute("INSERT INTO documents(rowid, body) VALUES (1000000000, 'apple')")
    with pytest.raises(OSError, match="damaged"):
        hf.pairwise(["apple", "big"], metric=hf.NGD(corpus))


def test_the_formula():
    assert hf.ngd_from_counts(46_700_000, 12_200_000, 2_630_000, 8_058_044_651) == pytest.approx(
        0.443056, abs=1e-6
    )
    close = 10**12 - 3, 10**12 - 7, 10**12 - 9, 10**12
    assert_allclose(hf.ngd_from_counts(*close), information.ngd(*close), rtol=1e-12)
    assert_equal(hf.ngd_from_counts([5, 0, 9, 5], [4, 4, 9, 5], [0, 0, 9, 5], 9), [inf, nan, 0, 0])
    with pytest.raises(ValueError, match="rarer one"):
        hf.ngd_from_counts(5, 4, 5, 9)
    with pytest.raises(ValueError, match="total="):
        hf.ngd_from_counts(50, 4, 1, 9)


def test_a_function_is_asked_once_for_each_count_and_scores_as_the_corpus_does():
    corpus, asked = hf.Corpus(DOCUMENTS), []

    def hits(terms):
        asked.append(terms)
        return corpus.count(*terms)

    terms, metric = ["apple", "big", "york", "nowhere", None, "apple"], hf.NGD(hits, total=9)
    for _ in range(2):
        assert_equal(hf.pairwise(terms, terms, metric), hf.pairwise(terms, terms, hf.NGD(corpus)))
    assert len(asked) == len(set(asked)) == 4 + 3
    with pytest.raises(hf.CountError, match="None"):
        hf.NGD(lambda terms: None, total=9)("a", "b")
    with pytest.raises(ValueError, match="total="):
        hf.NGD(hits)
    with pytest.raises(ValueError, match="needs a source"):
        hf.distance("a", "b", "ngd")


@pytest.mark.parametrize("removed", [False, True])
def test_a_killed_writers_journal_does_not_reach_the_next_corpus(python, tmp_path, removed):
    path = tmp_path / "c.db"
    hf.Corpus(["old"], path)
    code = f"""
import os, howfar as hf
def documents():
    yield from (f"word{{n}} other{{n}}" for n in range(400_000))
    os._exit(0)
hf.Corpus.open({str(path)!r}).add(documents())
"""
    python("-c", code)
    assert path.with_name("c.db-journal").stat().st_size
    if removed:
        path.unlink()
    hf.Corpus(["new", "new too"], path)
    assert hf.Corpus.open(path).count("new") == 2


def test_someone_elses_cut_database_is_not_replaced(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "theirs.db")) as database, database:
        database.execute("CREATE TABLE notes AS SELECT zeroblob(50000) AS text")
    path.write_bytes(content := path.read_bytes()[:-4096])
    with pytest.raises(FileExistsError):
        hf.Corpus(["new"], path)
    assert path.read_bytes() == content
