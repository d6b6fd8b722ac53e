"""Invented people, some in one household and some entered twice or more with mistakes."""

import random
from datetime import date, timedelta
from itertools import accumulate

import polars as pl

COLUMNS = "first_name", "surname", "born", "street", "city", "postcode", "phone", "email"
_ONSETS = "b br c ch d f g gr h j k l m n p r s sh st t th v w"
_ENDINGS = "n r s l tt ck nd rd son ton ley a e o"


class _Names:
    """Made of syllables. As with real names, a few are common and most are rare."""

    def __init__(self, count: int, flatness: int, chance: random.Random) -> None:
        syllables = [onset + vowel for onset in _ONSETS.split() for vowel in "aeiou"]
        endings, self._chance = _ENDINGS.split(), chance
        self._names = [
            "".join([*chance.choices(syllables, k=chance.randint(1, 3)), chance.choice(endings)])
            for _ in range(count)
        ]
        self._weights = list(accumulate(1 / (rank + flatness) for rank in range(count)))

    def one(self) -> str:
        return self._chance.choices(self._names, cum_weights=self._weights)[0].title()


def mistyped(text: str, chance: random.Random) -> str:
    at = chance.randrange(len(text))
    wrong = chance.choice("0123456789" if text[at].isdigit() else "aeioulnrst")
    here, after = text[at], text[at + 1 : at + 2]
    changed = chance.choice([after, wrong + after, here + wrong + after, after + here])
    return text[:at] + changed + text[at + 2 :]


def _entered_again(person: list[str], chance: random.Random) -> list[str]:
    row = list(person)
    for column in chance.sample(range(len(row)), chance.choice([1, 1, 2, 2, 3])):
        row[column] = "" if chance.random() < 0.25 else mistyped(row[column], chance)
    if chance.random() < 0.05:
        row[:2] = row[1::-1]
    return row


def people(rows: int, repeated: float = 0.2, seed: int = 0) -> pl.DataFrame:
    """`person` tells who each row is. A `repeated` share of the people have several rows."""
    chance, table = random.Random(seed), []
    firsts, surnames = _Names(3000, 10, chance), _Names(50_000, 20, chance)
    streets, cities = _Names(20_000, 50, chance), _Names(2000, 2, chance)
    while len(table) < rows:
        surname, city = surnames.one(), cities.one()
        street = f"{chance.randint(1, 250)} {streets.one()} {chance.choice(['Road', 'Street'])}"
        postcode = f"{sum(map(ord, city)) * 37 % 900 + 100}{chance.randrange(100):02}"
        landline = f"0{chance.randrange(100, 1000)} {chance.randrange(10**7):07}"
        for _ in range(chance.choice([1, 1, 1, 1, 1, 2, 2, 3])):
            first = firsts.one()
            born = date(1935, 1, 1) + timedelta(chance.randrange(26_000))
            mobile = f"07{chance.randrange(100):02} {chance.randrange(10**7):07}"
            email = (
                f"{first}.{surname}{chance.randrange(100)}@example.{chance.choice(['com', 'org'])}"
            )
            phone = chance.choice([landline, mobile])
            person = [first, surname, str(born), street, city, postcode, phone, email.lower()]
            copies = chance.choice([1, 1, 1, 2, 3]) if chance.random() < repeated else 0
            number = len(table)
            table += [[number, *person]]
            table += [[number, *_entered_again(person, chance)] for _ in range(copies)]
    del table[rows:]
    chance.shuffle(table)
    return pl.DataFrame(table, ["person", *COLUMNS], orient="row")
