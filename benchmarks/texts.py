"""Real texts for the benchmarks. `docs/performance.md` says where each comes from."""

import csv
import gzip
import os
import random
import re
import sys
from pathlib import Path

DATA = Path(os.environ.get("HOWFAR_DATA", "data"))
WORD_LIST = Path("/usr/share/dict/american-english-insane")
DICTIONARY = Path("/usr/share/dictd/gcide")


def column(path: Path, name: str, encoding: str = "utf-8", **dialect: object) -> list[str]:
    with (gzip.open if path.suffix == ".gz" else open)(
        path, "rt", encoding=encoding, newline=""
    ) as file:
        return [row[name] for row in csv.DictReader(file, **dialect)]


def words(count: int) -> list[str]:
    """Dictionary words. Beyond those there are, some get a random ending."""
    chance, known = random.Random(count), WORD_LIST.read_text("utf-8").split()
    found = chance.sample(known, min(count, len(known)))
    found += [
        chance.choice(known) + "".join(chance.choices("etaoinshrdlu", k=3))
        for _ in range(count - len(found))
    ]
    chance.shuffle(found)
    return found


def citations() -> list[str]:
    return column(DATA / "dblp-scholar" / "Scholar.csv.gz", "title", "utf-8-sig")


def dictionary_words() -> list[str]:
    """The running text of the GCIDE dictionary."""
    with gzip.open(DICTIONARY.with_suffix(".dict.dz"), "rt", encoding="latin-1") as file:
        return re.findall(r"[A-Za-z]+[,.;]?", re.sub(r"\[.*?\]|\\.*?\\", "", file.read()))


def phrases() -> list[str]:
    """Over a million runs of five words."""
    words = dictionary_words()
    return list(dict.fromkeys(" ".join(words[at : at + 5]) for at in range(0, len(words), 4)))


def mistyped(text: str, chance: random.Random) -> str:
    """With a slip for each twenty characters, and at least one."""
    for _ in range(len(text) // 20 + 1):
        at = chance.randint(0, len(text))
        text = text[:at] + chance.choice(["", "e", "st"]) + text[at + 1 :]
    return text


def documents(count: int) -> list[str]:
    """Passages of the dictionary, of 20 to 80 words. A tenth are copies with up to two changed."""
    chance, words, found, at = random.Random(count), dictionary_words(), [], 0
    for n in range(count):
        if n % 10 == 9:
            found.append(list(chance.choice(found)))
            for _ in range(chance.randint(0, 2)):
                found[-1][chance.randrange(len(found[-1]))] = chance.choice(words)
        else:
            found.append(words[at : (at := at + chance.randint(20, 80))])
    return list(map(" ".join, found))


def _pieces(texts: list[str], length: int, count: int) -> list[str]:
    whole, chance = " ".join(" ".join(texts).split()), random.Random(length)
    starts = (chance.randrange(len(whole) - 2 * length) for _ in range(count))
    return [whole[at : at + round(length * chance.uniform(0.8, 1.2))] for at in starts]


def collections() -> dict[str, list[str]]:
    """Shuffled texts of each kind."""
    if not (DATA.exists() and WORD_LIST.exists()):
        print("texts: skipped; see docs/performance.md for the data", file=sys.stderr)
        return {}
    titles = column(DATA / "dblp-acm" / "ACM.csv", "title")
    pairs = DATA / "pawsx-zh" / "dev_2k.tsv"
    chinese = [
        sentence
        for name in ("sentence1", "sentence2")
        for sentence in column(pairs, name, delimiter="\t", quoting=csv.QUOTE_NONE)
    ]
    prose = [(DATA / "udhr" / f"{code}.txt").read_text("utf-8") for code in ("eng", "afr", "ita")]
    found = {
        "words": WORD_LIST.read_text("utf-8").split(),
        "Latin, 30": _pieces(titles, 30, 4000),
        "titles": titles,
        "Chinese sentences": chinese,
        "Latin, 200": _pieces(prose, 200, 1000),
        "Latin, 1,000": _pieces(prose, 1000, 300),
        "Chinese, 1,000": _pieces(chinese, 1000, 300),
    }
    for texts in found.values():
        random.Random(0).shuffle(texts)
    return found
