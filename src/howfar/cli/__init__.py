"""The `howfar` command, a thin layer on the library."""
