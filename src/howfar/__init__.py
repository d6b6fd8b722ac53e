"""How alike are these? Exact distances, similarities and searches, through one interface.

The public names are listed in `__init__.pyi`, and each is imported when it is first used.
"""

import pkgutil
import re

import lazy_loader

__version__ = "0.1.0"


def _public_names() -> dict[str, list[str]]:
    """By module. `lazy_loader.attach_stub` would do, but it cannot read from a zip."""
    stub = (pkgutil.get_data(__name__, "__init__.pyi") or b"").decode()
    names: dict[str, list[str]] = {}
    for module, name in re.findall(r"from \.(\S+) import (\w+)", stub):
        names.setdefault(module, []).append(name)
    return names


__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_public_names())
