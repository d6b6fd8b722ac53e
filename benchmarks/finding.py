"""Approximate occurrences in a long text."""

import random
from collections.abc import Iterator
from typing import Any

import edlib
import sassy

import howfar as hf
from benchmarks.harness import Case


def _genome_and_reads(size: int, count: int, length: int, edits: int) -> tuple[bytes, list[bytes]]:
    chance = random.Random(size)
    genome, reads = bytes(chance.choices(b"ACGT", k=size)), []
    for start in (chance.randrange(size - length) for _ in range(count)):
        read = bytearray(genome[start : start + length])
        for place in chance.sample(range(length - edits), chance.randint(0, edits)):
            read[place : place + chance.randint(0, 1)] = chance.choices(b"ACGT")
        reads.append(bytes(read))
    return genome, reads


def _case(size: int, count: int, length: int, edits: int) -> Case:
    genome, reads = _genome_and_reads(size, count, length, edits)
    text, patterns = genome.decode(), [read.decode() for read in reads]
    searcher, of_many = sassy.Searcher("dna", rc=False), sassy.Searcher("iupac", rc=False)

    def least(pairs: Any) -> dict[int, int]:
        return dict(sorted(pairs, reverse=True))

    def ours(threads: int) -> dict[int, int]:
        hits = hf.find(patterns, text, edits, workers=threads)
        return least(zip(hits.pattern.tolist(), hits.distance.tolist(), strict=True))

    def by_sassy(threads: int) -> dict[int, int]:
        if count == 1:
            return least((0, match.cost) for match in searcher.search(reads[0], genome, edits))
        matches = of_many.search_many(reads, [genome], edits, threads, "single")
        return least((match.pattern_idx, match.cost) for match in matches)

    def by_edlib(threads: int) -> dict[int, int]:
        found = (edlib.align(read, genome, "HW", "locations", edits) for read in reads)
        return {n: each["editDistance"] for n, each in enumerate(found)}

    peers = {"Sassy": by_sassy} | ({"edlib": by_edlib} if size * count <= 10**7 else {})
    return Case(
        f"`find`, one pattern in {size:,} letters" if count == 1 else "`find`, many patterns",
        f"find {count} of {length} in {size} within {edits}",
        1 if count == 1 else 2,
        ours,
        peers,
        dict.__eq__,
    )


def _partial_ratio(size: int, count: int) -> Case:
    genome, reads = _genome_and_reads(size, count, 100, 5)
    text, patterns = genome.decode(), [read.decode() for read in reads]
    searcher = sassy.Searcher("iupac", rc=False)
    return Case(
        "`partial_ratio` of reads in a genome, beside a search",
        f"partial_ratio {count} reads in {size}",
        1,
        lambda n: hf.pairwise(patterns, [text], "partial_ratio", workers=n),
        {"Sassy": lambda n: searcher.search_many(reads, [genome], 5, n, "single")},
        None,
    )


def cases() -> Iterator[Case]:
    for length, edits in ((23, 3), (100, 5), (150, 15), (1000, 50)):
        for size, count in ((5_000_000, 1), (100_000, 1), (1_000_000, 50), (16_000, 500)):
            yield _case(size, count, length, edits)
    for size, count in ((16_000, 200), (1_000_000, 1), (1_000_000, 50)):
        yield _partial_ratio(size, count)
