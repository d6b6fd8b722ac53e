"""Sends a result to a terminal, a pipe or a file, with each value unchanged or as whole text."""

from howfar.cli.writing.tables import with_added, with_unit, write_picture, write_table
from howfar.cli.writing.targets import TABLES, check_output, check_picture

__all__ = [
    "TABLES",
    "check_output",
    "check_picture",
    "with_added",
    "with_unit",
    "write_picture",
    "write_table",
]
