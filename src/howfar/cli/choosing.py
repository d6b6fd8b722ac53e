"""From the user's options to a metric."""

import json
import re
from dataclasses import replace
from typing import Any

from howfar.cli.options import Measuring
from howfar.items.tokens import Chars, NGrams, Sounds, Tokens, WordGrams, Words
from howfar.measures import catalogue
from howfar.measures.base import Metric
from howfar.measures.tokenized import TokenMetric

_TOKENS = {
    "chars": Chars(),
    "graphemes": Chars(graphemes=True),
    "words": Words(),
    "wordgrams": WordGrams(),
    **{code: Sounds(code) for code in ("soundex", "metaphone", "nysiis")},
}


def chosen_metric(how: Measuring, default: str = "", **defaults: Any) -> Metric:
    """`defaults` are parameters of the default metric."""
    name = how.metric or default
    parameters = defaults if catalogue.metric_class(name).name == default else {}
    for setting in how.param or []:
        key, equals, value = setting.partition("=")
        if not equals:
            raise ValueError(f"--param takes NAME=VALUE, such as p=3, not {setting!r}")
        parameters[key.strip()] = _value(value.strip())
    metric = catalogue.metric(name, **parameters)
    if how.tokens is None and how.clean is None and not how.fold:
        return metric
    if not isinstance(metric, TokenMetric):
        raise ValueError(
            f"--tokens, --clean and --fold are for metrics on text, which {metric.name} is not"
        )
    tokens = _tokens(how.tokens.lower()) if how.tokens else metric.tokens
    clean = metric.tokens.clean if how.clean is None else how.clean
    return catalogue.metric(name, **parameters, tokens=replace(tokens, clean=clean, fold=how.fold))


def _tokens(kind: str) -> Tokens:
    if grams := re.fullmatch(r"ngrams?(?:[:=](\d+))?|(\d+)-?grams?", kind):
        return NGrams(int(grams[1] or grams[2] or 3))
    if kind not in _TOKENS:
        raise ValueError(f"--tokens takes {', '.join(_TOKENS)} or ngrams:3, not {kind!r}")
    return _TOKENS[kind]


def _value(text: str) -> Any:
    """A number, true or false, a list such as 1,2,3, any JSON, or else a word."""
    for read in (
        int,
        float,
        json.loads,
        lambda text: json.loads(text.lower()),
        lambda text: json.loads(f"[{text}]"),
    ):
        try:
            return read(text)
        except ValueError:
            continue
    return text
