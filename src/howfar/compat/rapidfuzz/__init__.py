"""`fuzz`, `process` and `utils`, as in RapidFuzz."""

from howfar.compat.rapidfuzz import fuzz, process, utils

__all__ = ["fuzz", "process", "utils"]
