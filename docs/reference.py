"""Writes reference.md from the public names' signatures and docstrings."""

import inspect
import re
from annotationlib import Format
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from howfar.linking.duplicates import Duplicates
from howfar.linking.found import Found
from howfar.linking.links import Links

MODULES = (
    "howfar",
    "howfar.compat.scipy",
    "howfar.compat.sklearn",
    "howfar.compat.rapidfuzz.fuzz",
    "howfar.compat.rapidfuzz.process",
    "howfar.compat.rapidfuzz.utils",
)
INTRODUCTION = """# Reference

<!-- Made by `make docs` from the docstrings. -->

The [guide](guide.md#operations) explains the parameters that most calls share: `metric`,
`similarity`, `max_distance`, `min_similarity`, `workers`, `progress` and `engine`. Every metric has
the methods of [`Metric`](#metric-1). In the examples, `hf` is `howfar`.
"""


def public_names(module: str) -> dict[str, Any]:
    found = import_module(module)
    names = sorted(found.__all__, key=lambda name: (name.lower(), name.swapcase()))
    return {name: getattr(found, name) for name in names if not name.startswith("_")}


def _call(name: str, function: Any) -> str:
    """Without the annotations, which name private types."""
    signature = inspect.signature(function, annotation_format=Format.STRING)
    parameters = [
        each.replace(annotation=each.empty, default=_default(each.default))
        for each in signature.parameters.values()
        if each.name != "self"
    ]
    return f"{name}{inspect.Signature(parameters)}"


def _default(value: Any) -> Any:
    """A function is shown by its name, not by its address."""
    if not inspect.isfunction(value):
        return value
    return type("Named", (), {"__repr__": lambda _: value.__name__})()


def _paragraphs(thing: Any) -> Iterator[str]:
    text = re.sub(r">>> import howfar as hf\n", "", inspect.getdoc(thing) or "")
    for paragraph in filter(None, text.split("\n\n")):
        yield f"```pycon\n{paragraph}\n```" if paragraph.startswith(">>>") else paragraph


def _methods(cls: type, public: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Those with an example, properties too, unless a public base class has them."""
    for base in cls.__mro__:
        if base is not cls and (base in public.values() or "howfar" not in base.__module__):
            continue
        for name, member in vars(base).items():
            is_method = hasattr(member, "__get__") and not name.startswith("_")
            if is_method and ">>>" in (member.__doc__ or ""):
                yield name, getattr(cls, name)


def _entry(name: str, thing: Any, public: dict[str, Any]) -> Iterator[str]:
    yield f"### `{name}`"
    if not (inspect.isclass(thing) and issubclass(thing, (Exception, Found))):
        yield f"```text\n{_call(name, thing)}\n```"
    yield from _paragraphs(thing)
    for method, function in _methods(thing, public) if inspect.isclass(thing) else ():
        label = f"{name}.{method}"
        yield f"#### `{_call(label, function) if callable(function) else label}`"
        yield from _paragraphs(function)


def page() -> str:
    parts = [INTRODUCTION.strip()]
    for module in MODULES:
        public = public_names(module)
        if module == "howfar":
            public |= {"Duplicates": Duplicates, "Links": Links}  # results that only verbs make
        parts.append(f"## {module}")
        for name, thing in public.items():
            parts += _entry(name, thing, public)
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(page(), "utf-8")
