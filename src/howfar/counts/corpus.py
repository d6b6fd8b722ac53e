"""Documents indexed by SQLite's FTS5, in memory or in one file."""

import os
import sqlite3
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from functools import reduce
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote
from zlib import crc32

import numpy as np

from howfar.counts.corpus_loops import read_numbers
from howfar.counts.words import TOKENIZER, phrase, spelled
from howfar.items.columns import as_list, only_column
from howfar.items.missing import is_missing
from howfar.runtime.files import replacing
from howfar.runtime.locks import Lock
from howfar.runtime.threads import check_for_stop

FORMAT = 1
_APPLICATION = int.from_bytes(b"hfar")
_SCHEMA = f"""
    PRAGMA application_id = {_APPLICATION};
    PRAGMA user_version = {FORMAT};
    CREATE VIRTUAL TABLE documents
        USING fts5(body, content='', columnsize=0, tokenize="{TOKENIZER}");
    CREATE TABLE size AS SELECT 0 AS documents, 0 AS checksum;
"""
_DAMAGED = "it is damaged. Build it again"
_WAIT_FOR_A_WRITER = 30  # seconds


class Corpus:
    """Counts the documents that hold terms, as whole phrases and in any letter case.

    `documents` are strings, and missing ones are left out. With a `path` it is built in that file,
    which replaces an earlier corpus only once it is complete. The file keeps the index, not the
    documents.

    >>> import howfar as hf
    >>> hf.Corpus(["New York", "a new day", "York is new"]).count("new york")
    1
    """

    path: Path | None

    def __init__(
        self, documents: Iterable[str | None], path: str | os.PathLike[str] | None = None
    ) -> None:
        self._attach(path)
        if self.path is None:
            _build(self._memory, documents)
            return
        if self.path.exists() and self.path.stat().st_size and not _is_corpus(self.path):
            raise FileExistsError(
                f"{path} is not a corpus, so it is not replaced. Choose another name"
            )
        with replacing(self.path) as draft, self._explaining():
            with closing(sqlite3.connect(draft)) as database:
                database.execute("PRAGMA journal_mode = MEMORY")  # a failed draft is thrown away
                _build(database, documents)
                with database:
                    _seal(database)
            _retire_journals(self.path)

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        """The corpus that was built at `path`. The file is read once, to check that it is whole.

        >>> import howfar as hf, pathlib, tempfile
        >>> path = pathlib.Path(tempfile.mkdtemp(), "pets.db")
        >>> built = hf.Corpus(["a cat", "a dog"], path)
        >>> len(hf.Corpus.open(path))
        2
        """
        corpus = cls.__new__(cls)
        corpus._attach(path)
        with corpus._transaction() as database:
            _verify(database)
        return corpus

    def add(self, documents: Iterable[str | None]) -> None:
        """Adds all of the `documents` or, if anything goes wrong, none.

        >>> import howfar as hf
        >>> corpus = hf.Corpus(["a cat"])
        >>> corpus.add(["a dog", "two cats"])
        >>> len(corpus)
        3
        """
        with self._transaction("BEGIN IMMEDIATE") as database:
            _insert(database, documents)
            if self.path:
                _seal(database)

    def __len__(self) -> int:
        with self._transaction() as database:
            return _size(database)

    def count(self, *terms: str) -> int:
        """How many documents hold all of the `terms`. Without terms, how many there are.

        >>> import howfar as hf
        >>> hf.Corpus(["a cat", "a dog", "cat and dog"]).count("cat", "dog")
        1
        """
        phrases = list(filter(None, map(phrase, terms)))
        if len(phrases) < len(terms):
            return 0
        with self._transaction() as database:
            return _ask(database, "count(*)", " AND ".join(phrases)) if terms else _size(database)

    def postings(self, terms: Sequence[str]) -> tuple[list[np.ndarray], int]:
        """The numbers of each term's documents, ascending, and how many documents there are.

        >>> import howfar as hf
        >>> hf.Corpus(["a cat", "a dog", "cat and dog"]).postings(["cat"])
        ([array([0, 2], dtype=int32)], 3)
        """
        queries = list(map(phrase, terms))
        with self._transaction() as database:
            size = _size(database)
            found = {query: _documents(database, query, size) for query in set(queries)}
            return [found[query] for query in queries], size

    def _attach(self, path: str | os.PathLike[str] | None) -> None:
        self.path = None if path is None else Path(path).resolve()
        self._identity: object = self.path or os.urandom(16)
        if self.path is None:
            self._memory = sqlite3.connect(":memory:", check_same_thread=False)
            self._lock = Lock(fork_waits=True)
            weakref.finalize(self, self._memory.close)

    @contextmanager
    def _transaction(self, begin: str = "BEGIN") -> Iterator[sqlite3.Connection]:
        """A file gets a connection for each use, which is safe across threads and forks."""
        with (
            self._explaining(),
            self._connection() as database,
            nullcontext() if self.path else self._lock,
            database,
        ):
            database.execute(begin)
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version != FORMAT:
                raise ValueError(
                    f"{self.path} has corpus format {version}, and this howfar reads {FORMAT}. "
                    "Upgrade howfar"
                )
            yield database

    def _connection(self) -> Any:
        if self.path is None:
            return nullcontext(self._memory)
        if not _is_corpus(self.path):
            raise ValueError(f"{self.path} is not a corpus. Build one with Corpus(documents, path)")
        return closing(sqlite3.connect(self.path, timeout=_WAIT_FOR_A_WRITER))

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise OSError(f"cannot use the corpus {self.path or 'in memory'}: {error}") from error

    def __getstate__(self) -> tuple[Any, ...]:
        if self.path:
            return self.path, self._identity, None
        with self._lock:
            return None, self._identity, self._memory.serialize()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        path, identity, content = state
        self._attach(path)
        self._identity = identity
        if content:
            self._memory.deserialize(content)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Corpus) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __repr__(self) -> str:
        if self.path:
            return f"Corpus.open({str(self.path)!r})"
        return f"<Corpus of {len(self):,} documents>"


class Postings:
    """What a corpus says about some terms, without the corpus."""

    def __init__(self, terms: Sequence[str], documents: list[np.ndarray], size: int) -> None:
        self._documents, self._size = dict(zip(terms, documents, strict=True)), size

    def postings(self, terms: Sequence[str]) -> tuple[list[np.ndarray], int]:
        return [self._documents[term] for term in terms], self._size

    def count(self, *terms: str) -> int:
        return len(reduce(np.intersect1d, self.postings(terms)[0])) if terms else self._size


def _is_corpus(path: Path) -> bool:
    path.stat()  # says so if there is no such file
    # With its slashes escaped, SQLite does not take a Windows share's server for a URL's host.
    address = f"file:{quote(os.fsencode(path), safe='')}?immutable=1"
    with closing(sqlite3.connect(address, uri=True)) as database:
        try:
            database.execute("PRAGMA writable_schema = ON")  # it then reads a cut file's header
            return database.execute("PRAGMA application_id").fetchone()[0] == _APPLICATION
        except sqlite3.DatabaseError:
            return False


def _retire_journals(path: Path) -> None:
    """SQLite would apply what a killed writer left to whichever file has this name next."""
    journals = [Path(f"{path}-{kind}") for kind in ("journal", "wal", "shm")]
    if path.exists() and any(map(Path.exists, journals)):
        # This waits for a live writer and undoes a dead one's work, so the old file stays whole.
        with closing(sqlite3.connect(path, timeout=_WAIT_FOR_A_WRITER)) as database:
            try:
                database.execute("BEGIN IMMEDIATE")
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorname == "SQLITE_BUSY":
                    raise
    for journal in journals:
        journal.unlink(missing_ok=True)


def _build(database: sqlite3.Connection, documents: Iterable[str | None]) -> None:
    database.executescript(_SCHEMA)
    with database:
        _insert(database, documents)
        database.execute("INSERT INTO documents(documents) VALUES ('optimize')")


def _checksum(database: sqlite3.Connection) -> int:
    """SQLite has none, and would count whatever a damaged index says."""
    total = _size(database)
    for row in database.execute("SELECT * FROM documents_idx"):
        total = crc32(repr(row).encode(), total)
    for place, block in database.execute("SELECT id, CAST(block AS BLOB) FROM documents_data"):
        total = crc32(block or b"", crc32(b"%d" % place, total))
    return total


def _seal(database: sqlite3.Connection) -> None:
    database.execute("SAVEPOINT flushed")  # FTS5 then writes what it has held back
    database.execute("UPDATE size SET checksum = ?", [_checksum(database)])


def _verify(database: sqlite3.Connection) -> None:
    in_order = database.execute("PRAGMA quick_check(documents_data)").fetchall() == [("ok",)]
    stored = database.execute("SELECT checksum FROM size").fetchall()
    if not (in_order and stored == [(_checksum(database),)]):
        raise sqlite3.DatabaseError(_DAMAGED)


def _insert(database: sqlite3.Connection, documents: Any) -> None:
    stream = documents if isinstance(documents, Iterator) else as_list(only_column(documents))
    texts = (_text(document) for document in stream if not is_missing(document))
    added = database.executemany(
        "INSERT INTO documents(rowid, body) VALUES (?, ?)", enumerate(texts, _size(database))
    ).rowcount
    database.execute("UPDATE size SET documents = documents + ?", [added])


def _text(document: Any) -> str:
    if not isinstance(document, str):
        raise TypeError(f"documents must be strings, not values like {document!r:.40}")
    return spelled(document)


def _size(database: sqlite3.Connection) -> int:
    match database.execute("SELECT documents FROM size").fetchall():
        case [(int(size),)] if 0 <= size < 2**31:
            return size
    raise sqlite3.DatabaseError(_DAMAGED)


def _documents(database: sqlite3.Connection, query: str | None, size: int) -> np.ndarray:
    """One text of all the numbers is far quicker to fetch than a row for each."""
    check_for_stop()
    listed = b""
    if query:
        listed = _ask(database, "CAST(group_concat(rowid) AS BLOB)", query) or b""
    numbers = np.empty(len(listed) // 2 + 1, np.int32)
    count = read_numbers(np.frombuffer(listed, np.uint8), numbers)
    numbers = np.sort(numbers[:count], kind="stable")
    # Compiled code trusts these numbers, and the file may have changed since it was opened.
    if count and not (numbers[0] >= 0 and numbers[-1] < size and np.diff(numbers).all()):
        raise sqlite3.DatabaseError(_DAMAGED)
    return numbers


def _ask(database: sqlite3.Connection, what: str, query: str) -> Any:
    sql = f"SELECT {what} FROM documents WHERE documents MATCH ?"
    return database.execute(sql, [query]).fetchone()[0]
