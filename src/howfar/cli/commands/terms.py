"""`related` and `corpus`."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl

from howfar.cli import writing
from howfar.cli.conversion import texts_of
from howfar.cli.options import Reading, Services
from howfar.cli.sides import Side
from howfar.cli.terminal import say
from howfar.counts.corpus import Corpus
from howfar.counts.mediawiki import MediaWiki, Wikipedia
from howfar.counts.opensearch import OpenSearch
from howfar.counts.source import Source
from howfar.measures.ngd import NGD
from howfar.operations.matrix import pairwise


def related(term: str, candidates: list[str], services: Services, output: Path | None) -> None:
    writing.check_output(output, [services.corpus] if services.corpus else [])
    metric = NGD(_source(services), services.total)
    term = term.strip()
    candidates = [each.strip() for each in candidates]
    if not (hits := metric.count(term)):
        raise ValueError(f"no document has {term!r}, so nothing can be related to it")
    distances = pairwise([term], candidates, metric)[0]
    counts = list(map(metric.count, candidates))
    together = [
        metric.count(term, each) if count else 0
        for each, count in zip(candidates, counts, strict=True)
    ]
    table = writing.with_added(
        pl.DataFrame({"candidate": candidates}), distance=distances, hits=counts, together=together
    )
    writing.write_table(table[np.argsort(distances, kind="stable")], output)
    say(f"ngd: {term!r} is in {hits:,} of {metric.count():,} documents")


def _source(asked: Services) -> Corpus | Source:
    if sum(map(bool, (asked.corpus, asked.wikipedia, asked.mediawiki, asked.opensearch))) != 1:
        raise ValueError("name one source: --corpus, --wikipedia, --mediawiki or --opensearch")
    if asked.corpus:
        return Corpus.open(asked.corpus)
    if asked.wikipedia:
        return Wikipedia(asked.wikipedia, contact=asked.contact)
    if asked.mediawiki:
        return MediaWiki(asked.mediawiki, contact=asked.contact)
    if not asked.index:
        raise ValueError("--opensearch needs --index")
    return OpenSearch(str(asked.opensearch), asked.index, asked.field)


def corpus(documents: Path, reading: Reading, add: bool, output: Path) -> None:
    writing.check_output(output, [documents], [""])
    side = Side(documents, reading)
    texts: Iterable[str | None]
    if side.is_folder:
        texts = map(side.file_text, side.table.items)  # one file in memory at a time
    else:
        texts = texts_of(side, as_typed=True)
    if add:
        built = Corpus.open(output)
        built.add(texts)
    else:
        built = Corpus(texts, output)
    say(f"read {len(side):,} documents; {output} has {len(built):,}")
