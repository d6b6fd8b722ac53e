"""The ways in which people's data says that there is no value."""

import sys
from decimal import Decimal

import numpy as np


def is_missing(value: object) -> bool:
    if value is None:
        return True
    if isinstance(value, float | np.floating):
        return bool(value != value)
    if isinstance(value, str | int):
        return False
    if isinstance(value, np.datetime64 | np.timedelta64 | Decimal):
        return value.is_nan() if isinstance(value, Decimal) else bool(np.isnat(value))
    pandas = sys.modules.get("pandas")
    return pandas is not None and (value is pandas.NA or value is pandas.NaT)
