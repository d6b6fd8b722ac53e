"""No modules import each other. `make lint` checks that too, but cannot see `import_module`."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

import howfar as hf
from howfar.measures.catalogue import metric_class


def _calls_import_module(module):
    path = Path(hf.__file__).parents[1].joinpath(*module.split("."))
    path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    calls = (
        node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.Call)
    )
    return any(
        "import_module" in ast.unparse(call.func) and "howfar" in ast.unparse(call)
        for call in calls
    )


def test_there_is_no_circle_of_imports():
    graph = grimp.build_graph("howfar", cache_dir=None)
    imported = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert list(filter(_calls_import_module, imported)) == ["howfar.measures.catalogue"]
    imported["howfar.measures.catalogue"] |= {
        metric_class(name).__module__ for name in hf.metrics()
    }
    assert set(TopologicalSorter(imported).static_order()) == graph.modules
