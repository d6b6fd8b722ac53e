"""The docs' examples run, and the generated pages are current."""

import doctest
import re
import runpy
import shlex
from importlib import import_module
from pathlib import Path

import pytest

import howfar as hf

ROOT = Path(__file__).parents[1]
# The reference's examples are the docstrings'.
WRITTEN = [page for page in sorted(ROOT.glob("docs/*.md")) if page.name != "reference.md"]
PAGES = pytest.mark.parametrize("page", [ROOT / "README.md", *WRITTEN], ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@PAGES
def test_python_examples(page, python, tmp_path):
    examples = tmp_path / "examples.txt"
    examples.write_text("\n".join(blocks(page, "pycon")), "utf-8")
    assert python("-m", "doctest", "-o", "NORMALIZE_WHITESPACE", "-o", "ELLIPSIS", examples) == ""


@PAGES
def test_command_examples(page, python, monkeypatch):
    monkeypatch.chdir(ROOT)
    for block in blocks(page, "console"):
        command, expected = block.removeprefix("$ howfar ").split("\n", 1)
        found = python("-m", "howfar", *shlex.split(command))
        assert doctest.OutputChecker().check_output(expected.strip(), found, doctest.ELLIPSIS)


@pytest.mark.parametrize(("script", "name"), [("metric_table", "metrics"), ("reference",) * 2])
def test_the_generated_pages_are_current(script, name):
    page = runpy.run_path(str(ROOT / "docs" / f"{script}.py"))["page"]()
    assert (ROOT / "docs" / f"{name}.md").read_text("utf-8") == page, "run `make docs`"


def test_every_public_name_has_an_example():
    entries = (ROOT / "docs/reference.md").read_text("utf-8").split("\n### ")[1:]
    assert len(entries) > len(hf.__all__)
    assert [entry.split()[0] for entry in entries if ">>> " not in entry] == []


def test_docstring_examples(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    source = ROOT / "src"
    paths = [path for path in source.rglob("*.py") if ">>> " in path.read_text("utf-8")]
    names = (".".join(path.relative_to(source).with_suffix("").parts) for path in paths)
    flags = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
    results = {name: doctest.testmod(import_module(name), optionflags=flags) for name in names}
    assert [name for name, (failed, tried) in results.items() if failed or not tried] == []


@pytest.mark.slow
def test_the_recipe_for_umap(python):
    (recipe,) = (code for code in blocks(ROOT / "docs/recipes.md", "python") if "umap" in code)
    check = "print((digits.target[hf.nearest(points, k=1).indices[:, 0]] == digits.target).mean())"
    assert float(python("-c", recipe + check)) > 0.95
