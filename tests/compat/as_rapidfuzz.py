"""A pytest plugin that puts `howfar.compat.rapidfuzz` in the place of RapidFuzz's own modules."""

import sys
from types import ModuleType

import rapidfuzz
from rapidfuzz.process_py import _get_scorer_flags_py

from howfar.compat import rapidfuzz as ours

for name in ours.__all__:
    stand_in = ModuleType(name)
    vars(stand_in).update(vars(getattr(ours, name)))
    stand_in._get_scorer_flags_py = _get_scorer_flags_py  # which the tests' references call
    for build in ("_cpp", "_py", "_cpp_x86_64_v3"):
        sys.modules[f"rapidfuzz.{name}{build}"] = stand_in
        setattr(rapidfuzz, name + build, stand_in)
